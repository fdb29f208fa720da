"""Feeds each one-class head from a workspace, behind one interface."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from lap_core.anticipation import forward_backward
from lap_core.anticipation.findings import Findings
from lap_core.anticipation.local import head as local
from lap_core.anticipation.local.footprints import Footprints
from lap_core.anticipation.model import OneClassModel
from lap_core.anticipation.recipe import ForwardBackwardRecipe, OneClassRecipe
from lap_core.detection.model_file import Curves, NeededStream
from lap_core.encoders import patches
from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.ingest import dense
from lap_core.media.pictures import Picture, Scaler
from lap_core.progress import Progress
from lap_core.timeline import Array, Spans, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

if TYPE_CHECKING:
    from lap_core.anticipation.forward_backward import Networks

_LONGEST_SIDE = 1280  # of the pictures that crops are cut from
_ALARM_STRETCHES, _ALARM_FRAMES = 16, 1500  # that the forward-backward head's threshold is set on


@dataclass(frozen=True)
class Stretch:
    """Frames of a video that are known to be normal."""

    video: Video
    start_frame: int
    end_frame: int
    scene: int | None


@dataclass(frozen=True)
class Fitted:
    arrays: Mapping[str, Array]
    normal_surprises: list[Timeline]
    curves: Curves


class OneClassHead(Protocol):
    reasons: Sequence[str]

    def streams(self) -> dict[str, NeededStream]: ...

    def prepare(self, videos: Sequence[Video]) -> None:
        """Compute those streams for the videos that lack them."""

    def fit(self, normal: Sequence[Stretch], scene_count: int, seed: int) -> Fitted: ...

    def examine(self, model: OneClassModel, video: Video) -> Findings:
        """Find what is unusual in a video, and advance the progress by its frames."""


def open_head(
    root: Path, recipe: OneClassRecipe, compute: Compute | None, progress: Progress
) -> OneClassHead:
    if isinstance(recipe, ForwardBackwardRecipe):
        return _ForwardBackward(root, recipe, compute or Compute(), progress)
    return _Local(root, progress)


class _Local:
    reasons: Sequence[str] = local.LocalHead.reasons

    def __init__(self, root: Path, progress: Progress) -> None:
        self._root, self._progress = root, progress

    def streams(self) -> dict[str, NeededStream]:
        stream = NeededStream(
            model="Lucas-Kanade optical flow",
            revision=str(patches.VERSION),
            preprocessing="ten times a second, {} × {}".format(*patches.PICTURE_SIZE),
            width=patches.WIDTH,
        )
        return {"patches": stream}

    def prepare(self, videos: Sequence[Video]) -> None:
        dense.compute_patches(self._root, videos, self._progress)

    def fit(self, normal: Sequence[Stretch], scene_count: int, seed: int) -> Fitted:
        groups: list[list[Footprints]] = [[] for _ in range(scene_count + 1)]
        for stretch in normal:
            footprints, steps = dense.footprints_of(self._root, stretch.video)
            first = np.searchsorted(steps.frames, stretch.start_frame)
            end = np.searchsorted(steps.frames, stretch.end_frame, side="right") - 1
            if first < end:
                part = footprints.part(int(first), int(end))
                groups[-1 if stretch.scene is None else stretch.scene].append(part)
        head, surprises = local.fit(groups[:-1], groups[-1], seed, self._progress)
        return Fitted(head.arrays(), surprises, {})

    def examine(self, model: OneClassModel, video: Video) -> Findings:
        footprints, steps = dense.footprints_of(self._root, video)
        head = local.LocalHead(**model.head_arrays)
        findings = head.examine(footprints, steps, model.scene_number(video.scene))
        self._progress.advance(video.frames)
        return findings


class _ForwardBackward:
    reasons: Sequence[str] = forward_backward.REASONS

    def __init__(
        self, root: Path, recipe: ForwardBackwardRecipe, compute: Compute, progress: Progress
    ) -> None:
        self._root, self._recipe, self._compute, self._progress = root, recipe, compute, progress
        self._networks: Networks | None = None

    @cached_property
    def _detector(self) -> Checkpoint | None:
        uses_detector = self._recipe.proposals == "detector"
        return locate(self._recipe.detector, self._progress) if uses_detector else None

    @property
    def _revision(self) -> str:
        return self._detector.revision if self._detector else ""

    def streams(self) -> dict[str, NeededStream]:
        source = self._recipe.detector if self._detector else "motion proposals"
        stream = NeededStream(
            model=source, revision=self._revision, preprocessing="ByteTrack", width=6
        )
        return {"tracks": stream}

    def prepare(self, videos: Sequence[Video]) -> None:
        dense.compute_tracks(self._root, videos, self._detector, self._compute, self._progress)

    def fit(self, normal: Sequence[Stretch], scene_count: int, seed: int) -> Fitted:
        device, clips = self._compute.resolve_device(), list(map(self._clip, normal))
        networks, curves = forward_backward.fit(
            clips, scene_count, self._recipe, seed=seed, device=device, progress=self._progress
        )
        arrays = {name: each.numpy().copy() for name, each in networks.state_dict().items()}
        sampled = [
            Stretch(
                s.video, s.start_frame, min(s.end_frame, s.start_frame + _ALARM_FRAMES), s.scene
            )
            for s in normal[:: -(-len(normal) // _ALARM_STRETCHES)]
        ]
        frames = sum(each.end_frame - each.start_frame for each in sampled)
        self._progress.begin("Setting the threshold", frames)
        found = [self._examine(networks, each) for each in sampled]
        return Fitted(arrays, [Timeline(each.steps, each.surprise) for each in found], curves)

    def examine(self, model: OneClassModel, video: Video) -> Findings:
        if self._networks is None:
            self._networks = self._load(model)
        whole = Stretch(video, 0, video.frames, model.scene_number(video.scene))
        return self._examine(self._networks, whole)

    def _load(self, model: OneClassModel) -> Networks:
        import torch

        from lap_core.encoders.randomness import seeding

        with seeding:  # building draws random weights, which must not disturb a training run
            networks = forward_backward.Networks(self._recipe, len(model.card.scenes))
        try:
            networks.load_state_dict({k: torch.tensor(v) for k, v in model.arrays.items()})
        except RuntimeError as error:
            raise LapError("The model's weights do not fit its head. Train it again.") from error
        return networks.eval()

    def _examine(self, networks: Networks, stretch: Stretch) -> Findings:
        clip, device = self._clip(stretch), self._compute.resolve_device()
        return forward_backward.examine(networks, clip, device=device, progress=self._progress)

    def _clip(self, stretch: Stretch) -> forward_backward.Clip:
        video, start, end = stretch.video, stretch.start_frame, stretch.end_frame
        timelines = Timelines(self._root, video)

        def pictures() -> Iterator[Picture]:
            footage = dense.footage_of(self._root, video)
            to_picture = Scaler(footage.geometry, footage.geometry.fit(_LONGEST_SIDE))
            with closing(footage.read(timelines.index, start)) as frames:
                yield from (to_picture(frame) for _, frame in islice(frames, end - start))

        seconds = timelines.clock.time_of(np.arange(start, end + 1))
        tracks = dense.tracks_of(self._root, video, self._revision)
        tracks = tracks[(tracks[:, 0] >= start) & (tracks[:, 0] < end)]
        tracks[:, 0] -= start
        clock = Spans.per_frame(seconds - seconds[0])
        return forward_backward.Clip(pictures, clock, tracks, stretch.scene)
