"""How long work reports to whoever started it."""

from typing import Any


class Progress:
    """Ignores every report. The terminal and the job queue override what they show.

    Methods may be called from several threads, and may raise `CancelledError` to stop the work.
    """

    def begin(self, stage: str, total: float | None = None) -> None:
        """Start a stage of `total` units of work, or of unknown length."""

    def advance(self, amount: float = 1) -> None:
        """Count units of the current stage as done."""

    def show(self, partial_result: dict[str, Any]) -> None:
        """Offer what is known so far, such as training's curves."""

    def log(self, message: str) -> None:
        """Say something that is still worth reading after the work has ended."""


SILENT = Progress()
