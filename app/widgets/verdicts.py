"""Marks that are made with one click, and taken back with another."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import streamlit as st

from lap_core.errors import LapError
from lap_core.library.marks import MarkChange, undo_changes

from ..common import plain, workspace


class _Step(NamedTuple):
    changes: list[MarkChange]
    after_undo: Callable[[], None]


class Verdicts:
    """One page's marks in this tab. Its callbacks leave any message for `show_problem`."""

    def __init__(self, page: str) -> None:
        self._page = page

    def give(
        self, mark: Callable[[], list[MarkChange]], after_undo: Callable[[], None] = lambda: None
    ) -> bool:
        if changes := self._attempt(mark):
            self._steps.append(_Step(changes, after_undo))
        return changes is not None

    def undo_button(self, style: Literal["secondary", "tertiary"] = "secondary") -> None:
        st.button(
            "Undo",
            key=f"{self._page}-undo",
            type=style,
            shortcut="U",
            disabled=not self._steps,
            on_click=self._undo,
        )

    def show_problem(self) -> None:
        if problem := st.session_state.pop(f"{self._page}-problem", None):
            st.toast(plain(problem), icon=":material/warning:", duration="long")

    @property
    def _steps(self) -> list[_Step]:
        steps: list[_Step] = st.session_state.setdefault(f"{self._page}-steps", [])
        return steps

    def _undo(self) -> None:
        if not self._steps:  # a key can be pressed again before the button is disabled
            return
        changes, after_undo = self._steps.pop()
        self._attempt(lambda: undo_changes(workspace(), changes))
        after_undo()

    def _attempt(self, mark: Callable[[], list[MarkChange]]) -> list[MarkChange] | None:
        try:
            return mark()
        except LapError as error:
            st.session_state[f"{self._page}-problem"] = str(error)
            return None
