"""The command that lists events by camera and time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say
from lap_core.errors import LapError
from lap_core.wording import clock_time, counted

if TYPE_CHECKING:
    from lap_core.library.events import LibraryEvent
    from lap_core.workspace import Workspace
    from lap_core.workspace.records import Video

_TIME_HELP = "On the camera's own clock, as in '2026-03-14 08:15'."


def events(
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this dataset.")] = None,
    camera: Annotated[str | None, Option(metavar="NAME", help="Only this camera.")] = None,
    since: Annotated[str | None, Option("--from", metavar="TIME", help=_TIME_HELP)] = None,
    until: Annotated[str | None, Option("--to", metavar="TIME", help=_TIME_HELP)] = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """List the events that overlap a time, earliest first."""
    from lap_core.export.records import listed_event
    from lap_core.library.events import EventQuery, list_events
    from lap_core.workspace.lookup import filmed_by

    start, end = _moment("--from", since), _moment("--to", until)
    if start and end and end < start:
        raise LapError(f"--to {until} is before --from {since}. Give the earlier time first.")
    opened = lap_core.Workspace(workspace)
    videos = lap_core.list_videos(opened, dataset)
    videos = videos if camera is None else filmed_by(videos, camera)
    untimed = sum(not video.started_at for video in videos) if start or end else 0
    notes = [f"Left out: {counted(untimed, 'video')} without a start time."] * bool(untimed)
    with up_to_date(opened, videos, notes=notes):
        names, cameras = {video.dataset.name for video in videos}, [camera] if camera else []
        found = list_events(
            opened, EventQuery(names, cameras, since=start, until=end, order="time")
        )
        if as_json:
            print_json([listed_event(each) for each in found])
        elif found:
            titles = "Start", "Lasts", "Camera", "Video", "At", "Score", "State", "Reason", "Note"
            print_table(titles, map(_row, found))
        else:
            say("There is no such event." if videos else "There is no footage yet.")


@contextmanager
def up_to_date(
    workspace: Workspace,
    videos: Sequence[Video],
    threshold: float | None = None,
    notes: Sequence[str] = (),
) -> Iterator[None]:
    """Score what needs it, and afterwards name those of these videos that could not be scored."""
    from lap_core.library.ranking import bring_up_to_date, unscored_videos

    with TerminalProgress() as progress:
        dataset_ids = {video.dataset_id for video in videos}
        bring_up_to_date(workspace, dataset_ids, progress, threshold=threshold)
    yield
    ids = {video.id for video in videos}
    unscored = [each for each in unscored_videos(workspace)[0] if each.video.id in ids]
    unfit = [each for each in unscored if not each.is_fault]
    left_out = [f"Left out: {counted(len(unfit), 'video')}. {each.reason}" for each in unfit[:1]]
    finish([str(each) for each in unscored if each.is_fault], [*notes, *left_out])


def _moment(option: str, text: str | None) -> datetime | None:
    from lap_core.datasets.labels_file import parse_start_time

    try:
        moment = None if text is None else datetime.fromisoformat(parse_start_time(text.strip()))
    except ValueError as error:
        raise LapError(f"{option} is '{text}', but must be {error}.") from None
    return moment.replace(tzinfo=None) if moment else None


def _row(each: LibraryEvent) -> tuple[object, ...]:
    event, start = each.event, each.started_at
    return (
        start and f"{start:%Y-%m-%d %H:%M:%S}",
        clock_time(max(1, event.end_s - event.start_s)),
        each.video.scene,
        each.video.name,
        clock_time(event.start_s),
        f"{event.score:.2f}",
        each.state,
        event.reason,
        each.note,
    )
