"""Sorts the whole library. A click on a column's title can sort only the rows on screen."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from lap_core.library.ranking import Summary


def _by_text(text: str | None) -> tuple[bool, str]:
    """Videos without one come last."""
    return not text, (text or "").casefold()


_ORDERS: dict[str, Callable[[Summary], Any]] = {
    "Worst first": lambda each: -each.score,
    "Lowest score first": lambda each: (not each.peak, each.score),
    "Most events first": lambda each: -(each.event_count or 0),
    "Longest first": lambda each: -each.video.duration_s,
    "By name": lambda each: _by_text(each.video.name),
    "By reason": lambda each: _by_text(each.reason),
    "By label": lambda each: _by_text(each.video.label),
    "By camera": lambda each: _by_text(each.video.scene),
    "By start": lambda each: _by_text(each.video.start_time),
}


def in_chosen_order(summaries: Sequence[Summary]) -> list[Summary]:
    order = st.selectbox(
        "Order",
        _ORDERS,
        label_visibility="collapsed",
        icon=":material/sort:",
        width=210,
        key="library-order",
        persist_state="session",
    )
    return sorted(summaries, key=_ORDERS[order])
