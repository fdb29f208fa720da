"""What every scorer does. `factory.open_scorer` opens one, and `runs.score_videos` drives it."""

from collections.abc import Sequence
from typing import ClassVar, Protocol

from lap_core.anticipation.forecast import Outlook
from lap_core.errors import LapError
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.semantics.dictionary import Prompt
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans
from lap_core.workspace.records import Video


class Scorer(Protocol):
    """Gives a camera's first state and a video's rows. `CameraState.step` turns those into scores.

    The rows that a step hands on have the columns `score` and `reason`, and may have `box`, and
    `rival` with `rival_share`.
    """

    prompts: LivePrompts  # Ψ can be shown beside any scorer's scores
    model_name: str | None
    calibration: str
    has_own_reasons: ClassVar[bool]  # in place of prompts

    def threshold_for(self, video: Video) -> float: ...

    def can_score(self, video: Video) -> bool:
        """False if the video has nothing that this kind of scorer could read."""

    def with_streams(self, videos: Sequence[Video]) -> list[Video]:
        """These videos with every stream that is read. Raises if one cannot be made or is wrong."""

    def start(self, video: Video) -> CameraState:
        """The state before a run. Videos that can share a run get the very same object."""

    def rows(self, video: Video) -> tuple[Spans, Rows]: ...

    def reasons(self, video: Video) -> Sequence[Prompt]:
        """What the numbers in the column `reason` stand for."""

    def can_foresee(self, video: Video) -> bool: ...

    def outlook(self, video: Video) -> Outlook:
        """Scores and forecasts from past frames alone."""

    def notices(self, videos: Sequence[Video]) -> list[str]:
        """What a reader of these videos' scores should know."""


def cannot_foresee(video: Video) -> LapError:
    return LapError(
        f"'{video.name}' is scored from captions alone, and a caption may describe what comes "
        "after its frame, so it cannot feed a forecast. Use footage or features."
    )
