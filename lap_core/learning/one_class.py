"""Trains a one-class model on the footage that is known to be normal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lap_core.anticipation.appearance import Appearance
from lap_core.anticipation.model import NO_SCENE, OneClassCard, OneClassModel, alarm_level
from lap_core.anticipation.recipe import ForwardBackwardRecipe, LocalRecipe, OneClassRecipe
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.resampling import resampled
from lap_core.learning.teaching import footage_hashes, normal_version, video_label
from lap_core.progress import SILENT, Progress
from lap_core.scoring.by_one_class_model import LEAST_NORMAL_S, too_little
from lap_core.scoring.model_streams import describe
from lap_core.scoring.one_class_heads import Stretch, open_head
from lap_core.timeline import Array
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines


def fit_one_class(
    root: Path,
    dataset: str,
    videos: Sequence[Video],
    recipe: OneClassRecipe,
    seed: int,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> OneClassModel:
    """Fit a one-class model to the normal videos and the dismissed marks among these videos."""
    if isinstance(recipe, ForwardBackwardRecipe):
        recipe = recipe.sized_for((compute or Compute()).resolve_device())

    def scene_of(video: Video) -> str:
        return video.scene if video.scene and recipe.scenes else NO_SCENE

    normal = [
        (v, start, end) for v in videos if v.has_footage for start, end in _normal_frames(root, v)
    ]
    normal_s: dict[str, float] = defaultdict(float)
    for video, start, end in normal:
        normal_s[scene_of(video)] += video.duration_s * (end - start) / video.frames
    _check_amount(dataset, videos, sum(normal_s.values()))
    scenes = sorted(scene for scene, seconds in normal_s.items() if seconds >= LEAST_NORMAL_S)
    numbers = {scene: number for number, scene in enumerate(scenes)}
    for scene in sorted(normal_s.keys() - numbers):
        progress.log(too_little(scene, normal_s[scene]))

    head, used = open_head(root, recipe, compute, progress), list({v: None for v, _, _ in normal})
    head.prepare(used)
    stretches = [Stretch(v, start, end, numbers.get(scene_of(v))) for v, start, end in normal]
    fitted = head.fit(stretches, len(scenes), seed)
    streams, arrays = head.streams(), dict(fitted.arrays)
    if isinstance(recipe, LocalRecipe) and recipe.appearance and scenes:
        by_second = dict(zip(used, resampled(root, used, Sampling.SECONDS, progress), strict=True))
        stretches = [replace(each, video=by_second[each.video]) for each in stretches]
        streams["visual"] = describe(root, stretches[0].video, "visual")
        arrays |= _normal_looks(root, stretches, len(scenes)).arrays()
    card = OneClassCard(
        recipe=recipe,
        seed=seed,
        streams=streams,
        dataset=dataset,
        data_version=normal_version(videos),
        videos={"normal": len(used)},
        curves=fitted.curves,
        trained_on=footage_hashes(used),
        scenes=scenes,
        normal_s={scene: round(normal_s[scene], 1) for scene in sorted(normal_s)},
        alarm=alarm_level(fitted.normal_surprises, recipe.false_alarms_per_hour),
    )
    return OneClassModel(card, arrays)


def _normal_looks(root: Path, normal: Sequence[Stretch], scene_count: int) -> Appearance:
    scenes: list[list[Array]] = [[] for _ in range(scene_count)]
    for each in normal:
        if each.scene is not None:
            visual = Timelines(root, each.video).stream("visual")
            edges = visual.spans.frames
            is_inside = (edges[:-1] >= each.start_frame) & (edges[1:] <= each.end_frame)
            scenes[each.scene].append(visual.values[is_inside])
    return Appearance.fit([np.concatenate(rows) for rows in scenes])


def _normal_frames(root: Path, video: Video) -> list[list[int]]:
    if video_label(video) is False:
        return [[0, video.frames]]
    if not (marks := Timelines(root, video).marks()):
        return []
    changes = np.diff(marks.values == 0, prepend=False, append=False)
    return list(marks.spans.frames[changes].reshape(-1, 2).tolist())


def _check_amount(dataset: str, videos: Sequence[Video], seconds: float) -> None:
    if seconds >= LEAST_NORMAL_S:
        return
    if not seconds and any(video_label(video) is False for video in videos):
        raise LapError(
            f"The recipe 'one-class' learns from pictures, and the normal training videos of "
            f"'{dataset}' came without footage. Add their files, or use the recipe 'default'."
        )
    raise LapError(
        f"Dataset '{dataset}' has {seconds:.1f} s of normal training footage, and the recipe "
        f"'one-class' needs at least {LEAST_NORMAL_S:g} s; minutes per camera work far better. "
        "Label videos normal and put them in the train split, or mark stretches as normal."
    )
