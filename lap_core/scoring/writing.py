"""Scores the videos whose stored scores no longer hold, and writes their summaries and events."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement, func, select, true

from lap_core.progress import SILENT, Progress
from lap_core.scoring.factory import score_as_ranked, scoring_version
from lap_core.scoring.runs import Outcome
from lap_core.scoring.saving import save_scores
from lap_core.semantics.prompt_score import REMEMBERED_ROWS
from lap_core.streaming import LOOK_AHEAD_S
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.records import Video
from lap_core.workspace.runs import by_camera, fewest_rows, runs_of, within_reach
from lap_core.workspace.summaries import is_stale
from lap_core.workspace.tables import SummaryRow, VideoRow
from lap_core.workspace.videos import (
    list_datasets,
    read_videos,
    same_cameras,
)

_SAVE_EVERY_S, _VIDEOS_PER_SAVE = 2.0, 2_000


def present_versions(workspace: Workspace) -> dict[int, str]:
    """By id, the version of what scores each dataset now."""
    dictionary = current_dictionary(workspace)
    return {
        each.id: scoring_version(workspace, each, dictionary) for each in list_datasets(workspace)
    }


def count_unwritten(workspace: Workspace) -> int:
    """How many videos wait to be scored. The answer costs no more for a larger library."""
    query = select(func.count()).where(is_stale(present_versions(workspace)))
    with workspace.read() as session:
        return session.scalar(query) or 0


def write_events(
    workspace: Workspace,
    dataset_ids: Collection[int] | None = None,
    progress: Progress = SILENT,
    *,
    only: ColumnElement[bool] | None = None,
    retries_faults: bool = True,
) -> None:
    """Bring the stored scores and events of these datasets, or of all, up to date.

    `only` is a condition on the videos to look at. A fault may have passed without any trace in
    the catalogue, so a video that had one is tried again unless that is switched off.
    """
    for dataset in list_datasets(workspace):
        if dataset_ids is None or dataset.id in dataset_ids:
            is_done = False
            while not is_done:
                is_done = _write_dataset(workspace, dataset.id, progress, only, retries_faults)


def _write_dataset(
    workspace: Workspace,
    dataset_id: int,
    progress: Progress,
    only: ColumnElement[bool] | None,
    retries_faults: bool,
) -> bool:
    """Returns False if it stopped because the dataset is now scored in another way."""
    dictionary = current_dictionary(workspace)
    if not (dataset := next((d for d in list_datasets(workspace) if d.id == dataset_id), None)):
        return True
    version = scoring_version(workspace, dataset, dictionary)
    is_due = is_stale({dataset_id: version})
    if retries_faults:
        is_due |= SummaryRow.is_fault.is_(True) & (SummaryRow.dataset_id == dataset_id)
    with workspace.read() as session:
        is_listed = VideoRow.id.in_(select(SummaryRow.video_id).where(is_due))
        if not (due := read_videos(session, is_listed, true() if only is None else only)):
            return True
        query = select(SummaryRow.video_id, SummaryRow.edition).filter_by(dataset_id=dataset_id)
        editions = dict(session.execute(query).all())
    if vars(due[0].dataset) != vars(dataset):
        return False
    filmed = {video.id: video for video in (*same_cameras(workspace, due), *due)}.values()
    videos = _affected(by_camera(filmed), {video.id for video in due})
    progress.begin(f"Scoring {counted(len(videos), 'video')}", len(videos))
    run_of = {video.id: run for run in runs_of(filmed) for video in run}
    for outcomes in _in_batches(score_as_ranked(workspace, videos, dictionary, progress=progress)):
        if present_versions(workspace).get(dataset_id) != version:
            return False
        with workspace.write(is_derived=True) as session:
            save_scores(session, outcomes, version, editions, run_of)
        progress.advance(len(outcomes))
    return True


def _affected(cameras: Iterable[Sequence[Video]], changed: Collection[int]) -> list[Video]:
    """The changed videos, with those that look ahead to them and those that remember them."""
    affected = []
    for videos in cameras:
        looking = within_reach(videos[::-1], changed, 2 * LOOK_AHEAD_S, lambda v: v.duration_s)
        remembering = within_reach(videos, changed, REMEMBERED_ROWS, fewest_rows)
        affected += [video for video in videos if video.id in looking or video.id in remembering]
    return affected


def _in_batches(outcomes: Iterable[Outcome]) -> Iterator[list[Outcome]]:
    batch, began = [], time.monotonic()
    for each in outcomes:
        batch.append(each)
        if len(batch) == _VIDEOS_PER_SAVE or time.monotonic() - began > _SAVE_EVERY_S:
            yield batch
            batch, began = [], time.monotonic()
    if batch:
        yield batch
