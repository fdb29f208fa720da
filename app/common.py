"""What every page needs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any

import streamlit as st

from lap_core.errors import LapError
from lap_core.library.catalogue import Workspace


@cache
def workspace() -> Workspace:
    return Workspace()


def plain(text: str) -> str:
    """Text that Streamlit's Markdown shows as it is: no emphasis, link, image, formula or emoji."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
    # Links and emoji are found after unescaping, so an invisible character breaks them up.
    return re.sub(r"(?<=[:@])(?=[\w\\])|(?<=www)(?=\\\.)", "\N{WORD JOINER}", escaped)


def local_time(moment: datetime) -> str:
    """The catalogue's times are in UTC."""
    return f"{moment.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a user's mistake in place, and go on with the page."""
    try:
        yield
    except (LapError, OSError) as error:
        st.error(plain(str(error)), icon=":material/error:")


def go_to(page: str, **place: object) -> None:
    """Open a page on the next run. Callbacks cannot switch pages themselves."""
    st.session_state["destination"] = page, {name: str(value) for name, value in place.items()}


def library_button() -> None:
    st.button("Go to the library", type="primary", on_click=go_to, args=("library",))


def follow_link() -> None:
    if destination := st.session_state.pop("destination", None):
        page, place = destination
        st.switch_page(st.session_state["pages"][page], query_params=place)


def choose_by_id(
    label: str, names: Mapping[int, str], key: str, usual: int | None = None, **looks: Any
) -> int | None:
    """A menu that stays on its item through any renaming, though Streamlit goes by the text.

    It starts on `usual` or the first item. Once its item is gone it shows `usual`, or else nothing.
    """

    def keep() -> None:
        st.session_state[f"{key}-id"] = st.session_state[box]

    chosen = st.session_state.setdefault(f"{key}-id", next(iter(names)) if usual is None else usual)
    chosen = chosen if chosen in names else usual
    box = f"{key}-{hash(tuple(names.items()))}"
    index = None if chosen is None else list(names).index(chosen)
    st.selectbox(label, names, index, names.__getitem__, box, on_change=keep, **looks)
    return None if index is None else list(names)[index]


def changed_notice(changed: Sequence[str], since: str) -> None:
    """Say that a result no longer holds, and why."""
    if changed:
        st.warning(
            f"Out of date. What has changed since {since}: the {', the '.join(changed)}.",
            icon=":material/update:",
        )


def filter_choice(
    page: str, title: str, found: Iterable[str | None], on_change: Callable[[], None] | None = None
) -> list[str]:
    """A filter that appears only if there is something to choose between.

    What is chosen stays on offer, so that an edit which empties the list does not widen it.
    """
    key = f"{page}-{title.lower()}"
    chosen = st.session_state.get(key, [])
    if len(options := {*found, *chosen}) < 2 and not chosen:
        return []
    return st.multiselect(
        title,
        sorted(filter(None, options)),
        placeholder=title,
        label_visibility="collapsed",
        key=key,
        on_change=on_change,
        persist_state="session",
    )
