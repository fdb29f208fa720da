"""The caption pass: a sentence for each stretch in which the picture stays alike."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lap_core.encoders.checkpoints import locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.sentences import open_sentence_encoder
from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.progress import SILENT, Progress
from lap_core.semantics.shots import choose_shots
from lap_core.timeline import Array
from lap_core.wording import counted
from lap_core.workflows.matching import embed_captions
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint
from lap_core.workspace.tables import Captions, Video
from lap_core.workspace.timelines import Timelines, content_folder, load_index
from lap_core.workspace.videos import find_dataset, list_videos, set_captions

DEFAULT_CAPTIONER = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
DEFAULT_PER_MINUTE = 20.0
_PICTURE_SIDE = 1024
_SEEK_BEYOND_FRAMES = 64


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


def caption(
    workspace: Workspace,
    dataset: str,
    options: CaptionPass | None = None,
    *,
    sentence_encoder: str | None = None,
    progress: Progress = SILENT,
) -> CaptionReport:
    """Caption the footage, and embed all captions. Imported captions are never replaced."""
    from lap_core.workflows.watch import source_of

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
        if video.source and (not video.captions or video.captions["captioner"]):
            try:
                source_of(workspace, video)
                readable.append(video)
            except LapError as error:
                problems.append(str(error))
    done = written = 0
    for video, captions, count in write_captions(
        workspace.root, readable, options or CaptionPass(), progress
    ):
        set_captions(workspace, video, captions)
        done, written = done + bool(count), written + count
    embed_captions(workspace.root, videos, videos[0].dataset.sentence_encoder, progress)
    return CaptionReport(done, written, problems)


def write_captions(
    root: Path, videos: Sequence[Video], options: CaptionPass, progress: Progress
) -> Iterator[tuple[Video, Captions, int]]:
    """Each video with its captions and how many of them are new, as soon as it is finished."""
    if not 0 < options.per_minute < math.inf:
        raise LapError(f"The budget must be above 0 captions a minute, not {options.per_minute}.")
    if not videos:
        return
    name = options.captioner or os.environ.get("LAP_CAPTIONER") or DEFAULT_CAPTIONER
    checkpoint = locate(name, progress)
    settings = fingerprint(checkpoint.revision, options.every_snippet or float(options.per_minute))

    def record(video: Video) -> Captions:
        file = content_folder(root, video.content_key) / f"captions-{settings}.json"
        return Captions(file=file.relative_to(root).as_posix(), captioner=checkpoint.name)

    waiting = [video for video in videos if not (root / record(video)["file"]).exists()]
    yield from ((video, record(video), 0) for video in videos if video not in waiting)
    if not waiting:
        return
    from lap_core.encoders.captioner import open_captioner

    plans = [_plan(root, video, options) for video in waiting]
    captioner = open_captioner(checkpoint, options.compute or Compute(), progress)
    total = sum(map(len, plans))
    progress.begin(f"Writing {counted(total, 'caption')}", total)

    def sentences() -> Iterator[str]:
        """Batches run across videos, so that short clips fill them too."""
        pairs = zip(waiting, plans, strict=True)
        pictures = (each for v, plan in pairs for each in _pictures(root, v, list(plan.values())))
        while batch := list(islice(pictures, captioner.batch_size)):
            yield from captioner(batch)
            progress.advance(len(batch))

    written = sentences()
    for video, plan in zip(waiting, plans, strict=True):
        captions = dict(zip(plan, written, strict=False))
        with atomic(root / record(video)["file"]) as partial:
            partial.write_text(json.dumps(captions), "utf-8")
        yield video, record(video), len(plan)


def _plan(root: Path, video: Video, options: CaptionPass) -> dict[int, int]:
    """For each caption, the first frame that it holds for and the frame that it describes."""
    visual = Timelines(root, video).stream("visual")
    if options.every_snippet:
        shots = [(row, row) for row in range(len(visual))]
    else:
        shots = choose_shots(visual, math.ceil(options.per_minute * video.duration_s / 60))
    edges = visual.spans.frames.tolist()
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
