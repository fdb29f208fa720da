"""Moments of the library as pictures that open Review."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import TypeVar

import streamlit as st

from lap_core.wording import clock_time
from lap_core.workflows.search import caption_at
from lap_core.workspace.tables import Video

from .common import go_to, plain, workspace
from .routes import thumbnail_url

T = TypeVar("T")


def open_review(video: Video, time_s: float) -> None:
    go_to("review", video=video.id, t=f"{time_s:.3f}")


def cells(
    items: Sequence[T], key: str, *, columns: int, min_width: int = 120
) -> Iterator[tuple[str, T]]:
    """Each item with a key of its own, while a cell of a grid is open for it."""
    grid = st.grid(columns, min_column_width=min_width, key=key)
    for number, item in enumerate(items):
        with grid.container(gap="xxsmall"):
            yield f"{key}-{number}", item


def show_moment(
    key: str, video: Video, frame: int, time_s: float, *, note: str = "", large: bool = False
) -> None:
    """The button's area is stretched over the picture by the style sheet."""
    with st.container(key=f"moment-{key}", gap=None):
        st.html(_picture(video, frame, large) + (note and f"<p class=note>{escape(note)}</p>"))
        st.button(
            plain(f"{clock_time(time_s)} · {video.name}"),
            key=f"open-{key}",
            type="tertiary",
            icon=":material/play_arrow:",
            wrap=False,
            shortcut="O" if large else None,
            on_click=open_review,
            args=(video, time_s),
        )


def _picture(video: Video, frame: int, large: bool) -> str:
    """Without footage, the caption stands in for the picture."""
    caption = escape(caption_at(workspace(), video, frame) or "")
    size = "large" if large else "small"
    if not (url := thumbnail_url(video, frame)):
        return f"<div class='picture words {size}'><q>{caption or 'No footage'}</q></div>"
    source = url.replace("/thumbnail/", "/still/") if large else url
    # The thumbnail shows at once, and stays if the footage has been moved away.
    layers = ", ".join(f"url({escape(each)})" for each in dict.fromkeys([source, url]))
    picture = f"<div class='picture {size}' role=img style='background-image: {layers}'></div>"
    return picture + (caption and f"<p class=caption><q>{caption}</q></p>")
