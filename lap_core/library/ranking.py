"""Ranks the library's videos by their stored scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlalchemy import func, select

from lap_core.errors import NotWritableError
from lap_core.library.snapshot import library_snapshot
from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.scoring.runs import Unscored
from lap_core.scoring.saving import reading_events
from lap_core.scoring.writing import write_events
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import save_dictionary
from lap_core.workspace.records import Video
from lap_core.workspace.tables import SummaryRow, VideoRow
from lap_core.workspace.videos import read_by_id


@dataclass(frozen=True)
class Summary:
    """A video's scores in brief. It has none while it waits to be scored, or if it cannot be."""

    video: Video
    peak: Event | None = None  # the highest event, or the highest span of a video without events
    event_count: int | None = None
    levels: bytes = b""  # the sparkline, from 0 to 255
    unscored: Unscored | None = None

    @property
    def score(self) -> float:
        """The peak's score, to sort by. A video without a score lies below every other."""
        return self.peak.score if self.peak else -1

    @property
    def sparkline(self) -> list[float]:
        return [level / 255 for level in self.levels]

    @property
    def reason(self) -> str:
        """The prompt of its highest event. Below the threshold, the best match is only noise."""
        if self.peak:
            return self.peak.prompt if self.event_count else ""
        return f"Not scored. {self.unscored.reason}" if self.unscored else "Not scored yet."

    @property
    def peak_s(self) -> float:
        return self.peak.start_s if self.peak else 0

    @cached_property
    def title(self) -> str:
        return f"{self.video.name}  ·  {f'{self.score:.2f}' if self.peak else 'not scored'}"


def rank(workspace: Workspace, videos: Sequence[Video]) -> list[Summary]:
    """These videos with their stored scores in brief, worst first."""
    own = SummaryRow
    query = select(
        own.video_id, own.peak, own.event_count, own.sparkline, own.problem, own.is_fault
    )
    query = query.where(own.dataset_id.in_({video.dataset_id for video in videos}))
    by_id, summaries = {video.id: video for video in videos}, []
    with workspace.read() as session:
        for video_id, peak, event_count, levels, problem, is_fault in session.execute(query):
            if (video := by_id.get(video_id)) and peak:
                summaries.append(Summary(video, Event(**peak), event_count, levels or b""))
            elif video:
                unscored = Unscored(video, problem, bool(is_fault)) if problem else None
                summaries.append(Summary(video, unscored=unscored))
    return sorted(summaries, key=lambda summary: (-summary.score, summary.video.id))


def ranked_library(workspace: Workspace) -> list[Summary]:
    """Rank every video. Until something is written, asking again costs nothing."""
    return _ranked(workspace, workspace.revision())


@lru_cache(maxsize=1)
def _ranked(workspace: Workspace, _revision: int) -> list[Summary]:
    return rank(workspace, library_snapshot(workspace).videos)


def unscored_videos(workspace: Workspace, limit: int | None = None) -> tuple[list[Unscored], int]:
    """The videos that could not be scored, those with a fault first, and how many there are."""
    query = select(SummaryRow.video_id, SummaryRow.problem, SummaryRow.is_fault)
    query = query.where(SummaryRow.is_fault.in_([True, False]))
    with workspace.read() as session:
        rows = session.execute(query.order_by(SummaryRow.is_fault.desc()).limit(limit)).all()
        videos = read_by_id(session, [row.video_id for row in rows])
        count = session.scalar(query.with_only_columns(func.count())) or 0
    return [Unscored(videos[n], str(problem), bool(fault)) for n, problem, fault in rows], count


def bring_up_to_date(
    workspace: Workspace,
    dataset_ids: Collection[int] | None = None,
    progress: Progress = SILENT,
    *,
    threshold: float | None = None,
    only_footage: bool = False,
) -> None:
    """Do the worker's scoring in a command, even if the workspace cannot be written to."""

    def write() -> None:
        only = VideoRow.source.is_not(None) if only_footage else None
        write_events(workspace, dataset_ids, progress, only=only)
        with reading_events(workspace, threshold):
            pass

    try:
        write()
    except NotWritableError:
        workspace.go_on_with_a_copy()
        write()


def use_dictionary(
    workspace: Workspace,
    prompts: Prompts,
    progress: Progress = SILENT,
    based_on: Dictionary | None = None,
) -> Dictionary:
    """Make a dictionary the workspace's, and score the library's footage with it."""
    dictionary = choose_dictionary(workspace, prompts)
    save_dictionary(workspace, dictionary, based_on)
    bring_up_to_date(workspace, progress=progress, only_footage=True)
    return dictionary
