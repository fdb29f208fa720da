"""The caption pass: a sentence for each stretch in which the picture stays alike."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.sentences import open_sentence_encoder
from lap_core.errors import LapError, UnreadableVideoError
from lap_core.executors import LOCAL, Executor, Task, open_executor
from lap_core.files import atomic
from lap_core.fingerprints import fingerprint
from lap_core.ingest.completion import in_full
from lap_core.ingest.streams import with_text
from lap_core.progress import SILENT, Progress
from lap_core.semantics.shots import choose_shots
from lap_core.timeline import Array
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.recording import set_generated_captions
from lap_core.workspace.records import Captions, Video
from lap_core.workspace.sources import source_of
from lap_core.workspace.timelines import INDEX_FILE, Timelines, content_folder, load_index
from lap_core.workspace.videos import find_dataset, list_videos, videos_of

DEFAULT_CAPTIONER = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
DEFAULT_PER_MINUTE = 20.0
_PICTURE_SIDE = 1024
_SEEK_BEYOND_FRAMES = 64
_CAPTIONS_PER_TASK = 64  # short clips share a task, so that they fill its batches


@dataclass(frozen=True)
class CaptionPass:
    captioner: str | None = None
    per_minute: float = DEFAULT_PER_MINUTE  # the budget; a still picture uses less
    every_snippet: bool = False
    compute: Compute | None = None


@dataclass(frozen=True)
class CaptionReport:
    videos: int  # that were captioned now
    captions: int
    problems: list[str]


@dataclass(frozen=True)
class _Missing:
    """The captions that one video lacks."""

    video: Video
    record: Captions
    plan: dict[int, int]  # from the first frame that each holds for, to the frame that it describes


def captioner_name(name: str | None = None) -> str:
    return name or os.environ.get("LAP_CAPTIONER") or DEFAULT_CAPTIONER


def caption(
    workspace: Workspace,
    dataset: str,
    options: CaptionPass | None = None,
    *,
    sentence_encoder: str | None = None,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> CaptionReport:
    """Caption the footage, and embed all captions. Imported captions are never replaced."""
    if sentence_encoder:
        name = open_sentence_encoder(sentence_encoder, progress).checkpoint.name
        with workspace.write() as session:
            record = find_dataset(session, dataset)
            if record.sentence_encoder != name and "text" in (record.calibration or {}).get(
                "samples", {}
            ):
                record.calibration = None  # it was made with the other encoder
            record.sentence_encoder = name
    videos = list_videos(workspace, dataset)
    if not any(video.source or video.captions for video in videos):
        raise LapError(f"Dataset '{dataset}' has no footage to caption. Import captions for it.")
    problems, readable = [], []
    for video in videos:
        if video.has_footage and (not video.captions or video.captions.captioner):
            try:
                source_of(workspace.root, video)
                readable.append(video)
            except LapError as error:
                problems.append(str(error))
    readable = in_full(workspace, readable, progress)
    done = written = 0
    options = options or CaptionPass()
    with open_executor(cluster, options.compute) as executor:
        for video, captions, count in write_captions(
            workspace.root, readable, options, progress, executor, problems.append
        ):
            if set_generated_captions(workspace, video, captions):
                done, written = done + bool(count), written + count
    captioned = videos_of(workspace, videos[0].dataset_id)
    with_text(workspace.root, captioned, videos[0].dataset.sentence_encoder, progress)
    return CaptionReport(done, written, problems)


def write_captions(
    root: Path,
    videos: Sequence[Video],
    options: CaptionPass,
    progress: Progress,
    executor: Executor = LOCAL,
    report: Callable[[str], None] | None = None,
) -> Iterator[tuple[Video, Captions, int]]:
    """Each video with its captions and how many of them are new, as soon as it is finished.

    A video that cannot be read goes to `report`, or without that stops the pass.
    """
    if not 0 < options.per_minute < math.inf:
        raise LapError(f"The budget must be above 0 captions a minute, not {options.per_minute}.")
    if not videos:
        return
    name = captioner_name(options.captioner)
    checkpoint = locate(name, progress)
    settings = fingerprint(checkpoint.revision, options.every_snippet or float(options.per_minute))

    def record(video: Video) -> Captions:
        file = content_folder(root, video.content_key) / f"captions-{settings}.json"
        return Captions(file=file.relative_to(root).as_posix(), captioner=checkpoint.name)

    waiting = [video for video in videos if not (root / record(video).file).exists()]
    yield from ((video, record(video), 0) for video in videos if video not in waiting)
    compute = options.compute or Compute()
    prepare = partial(_load, checkpoint, compute)
    groups = _grouped(_Missing(v, record(v), _plan(root, v, options)) for v in waiting)
    while groups:
        tasks = {_task(group, checkpoint, compute): group for group in groups}
        stage = f"Writing {counted(int(sum(task.size for task in tasks)), 'caption')}"
        groups = []
        with closing(executor.run(root, stage, prepare, list(tasks), progress)) as finished:
            for task, outcome in finished:
                if not isinstance(outcome, UnreadableVideoError):
                    yield from ((each.video, each.record, len(each.plan)) for each in tasks[task])
                elif len(tasks[task]) > 1:  # each on its own, so that only the bad one is left out
                    groups += [[order] for order in tasks[task]]
                elif report:
                    report(str(outcome))
                else:
                    raise outcome


def _grouped(orders: Iterable[_Missing]) -> list[list[_Missing]]:
    groups: list[list[_Missing]] = []
    room = 0
    for order in orders:
        if len(order.plan) > room or not groups:
            groups.append([])
            room = _CAPTIONS_PER_TASK
        groups[-1].append(order)
        room -= len(order.plan)
    return groups


def _task(orders: list[_Missing], checkpoint: Checkpoint, compute: Compute) -> Task[None]:
    videos = [order.video for order in orders]
    return Task(
        ", ".join(video.name for video in videos),
        partial(_write, orders, checkpoint, compute),
        size=sum(len(order.plan) for order in orders),
        files=[(content_folder(Path(), v.content_key) / INDEX_FILE).as_posix() for v in videos],
        footage=[Path(str(video.source)) for video in videos],
    )


def _load(checkpoint: Checkpoint, compute: Compute, progress: Progress) -> int:
    from lap_core.encoders.captioner import open_captioner

    open_captioner(checkpoint, compute, progress)
    return compute.tasks_at_once()


def _write(
    orders: list[_Missing], checkpoint: Checkpoint, compute: Compute, root: Path, progress: Progress
) -> None:
    from lap_core.encoders.captioner import open_captioner

    captioner = open_captioner(checkpoint, compute)

    def sentences() -> Iterator[str]:
        pictures = (each for o in orders for each in _pictures(root, o.video, [*o.plan.values()]))
        while batch := list(islice(pictures, captioner.batch_size)):
            yield from captioner(batch)
            progress.advance(len(batch))

    written = sentences()
    for order in orders:
        captions = dict(zip(order.plan, written, strict=False))
        with atomic(root / order.record.file) as unfinished:
            unfinished.write_text(json.dumps(captions), "utf-8")


def _plan(root: Path, video: Video, options: CaptionPass) -> dict[int, int]:
    timelines = Timelines(root, video)
    visual = timelines.stream("visual")
    if options.every_snippet:
        spans = timelines.clock.snippets()
        shots = [(row, row) for row in range(len(spans))]
    else:
        spans = visual.spans
        shots = choose_shots(visual, math.ceil(options.per_minute * video.duration_s / 60))
    edges = spans.frames.tolist()
    return {edges[first]: (edges[shown] + edges[shown + 1]) // 2 for first, shown in shots}


def _pictures(root: Path, video: Video, wanted: list[int]) -> Iterator[Array]:
    from lap_core.media.footage import open_footage
    from lap_core.media.pictures import Scaler

    footage = open_footage(root / str(video.source), video.fps)
    index = load_index(root, video.content_key)
    scale = Scaler(footage.geometry, footage.geometry.fit(_PICTURE_SIDE))
    frames = footage.read(index, wanted[0])
    number, frame = next(frames)
    for target in wanted:
        if target - number > _SEEK_BEYOND_FRAMES:
            frames = footage.read(index, target)
        while number < target:
            number, frame = next(frames, (target, frame))
        yield scale(frame)
