"""Moments of the library as pictures that open Review.

A whole grid or list is one element. Streamlit draws every element again at each click, at about a
millisecond each, and a moment made of its own elements takes up to seven.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import streamlit as st

from lap_core.fingerprints import fingerprint
from lap_core.library.catalogue import Json, Video
from lap_core.library.search import caption_at
from lap_core.wording import clock_time

from ...common import go_to, workspace
from ...server.routes import thumbnail_url

_HERE = Path(__file__).parent

Layout = Literal["grid", "captions", "list", "large"]  # "captions" is a grid that shows them whole


class Action(NamedTuple):
    label: str
    do: Callable[[], None] | None  # None disables it
    style: Literal["plain", "chosen"] = "plain"
    key: str = ""  # a letter that presses it


class Moment(NamedTuple):
    video: Video
    frame: int
    time_s: float
    note: str = ""
    actions: Sequence[Action] = ()


def open_review(video: Video, time_s: float) -> None:
    go_to("review", video=video.id, t=f"{time_s:.3f}")


def show_moments(
    key: str, moments: Sequence[Moment], layout: Layout = "grid", *, columns: int = 4
) -> None:
    def act() -> None:
        if not (clicked := st.session_state[key].get("clicked")):
            return
        # The page may have moved on since the click, and another moment must not get its action.
        if not (moment := by_identity.get(clicked["moment"])):
            return
        if clicked["action"] is None:
            open_review(moment.video, moment.time_s)
        elif do := moment.actions[clicked["action"]].do:
            do()

    drawn = [_drawn(moment, layout) for moment in moments]
    by_identity = {each["identity"]: moment for each, moment in zip(drawn, moments, strict=True)}
    data = {"moments": drawn, "layout": layout, "columns": columns}
    _component()(key=key, data=data, on_clicked_change=act)


@cache
def _component() -> Any:
    css, js = ((_HERE / name).read_text("utf-8") for name in ("moments.css", "scripts/moments.js"))
    return st.components.v2.component("lap_moments", html="<ol></ol>", css=css, js=js)


def _drawn(moment: Moment, layout: Layout) -> Json:
    video, frame = moment.video, moment.frame
    pictures = [url] if (url := thumbnail_url(video, frame)) else []
    if url and layout == "large":
        # The thumbnail below it shows at once, and stays if the footage has been moved away.
        pictures.insert(0, url.replace("/thumbnail/", "/still/"))
    return {
        "identity": fingerprint(
            video.id, frame, moment.note, [each.label for each in moment.actions]
        ),
        "title": f"{clock_time(moment.time_s)} · {video.name}",
        "pictures": pictures,
        "caption": None if layout == "list" else caption_at(workspace(), video, frame),
        "note": moment.note,
        "actions": [[each.label, each.style, each.do is None, each.key] for each in moment.actions],
    }
