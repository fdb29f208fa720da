"""ShanghaiTech (Liu et al. 2018), in its own one-class split and in two later ones."""

import re
from pathlib import Path

import numpy as np

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.benchmarks.masks import checked_mask, from_mask
from lap_core.datasets.features import load_array
from lap_core.datasets.side_files import files_by_name
from lap_core.errors import LapError
from lap_core.timeline import Array

_ORIGINAL_TRAINING = re.compile(r"[0-9]{2}_[0-9]{3}")
_ORIGINAL_TEST = re.compile(r"[0-9]{2}_[0-9]{4}")
# The scene-dependent split trains on cycling in scene 01, where it is then no anomaly.
_RELABELLED_NORMAL = {"01_0014", "01_0029", "01_0052", "01_0138", "01_0139", "01_0163"}


def read_one_class(download: Download) -> dict[str, Annotation]:
    masks = _Masks(download)
    training = filter(_ORIGINAL_TRAINING.fullmatch, sorted(download.names))
    test = sorted({*masks.files, *filter(_ORIGINAL_TEST.fullmatch, download.names)})
    return {name: _normal(TRAIN) for name in training} | {
        name: from_mask(masks.of(name)) for name in test
    }


def read_weakly_supervised(download: Download) -> dict[str, Annotation]:
    """The split of Zhong et al. 2019, which has abnormal videos on both sides."""
    masks = _Masks(download)
    if not download.find("SH_Train.txt"):
        raise LapError(
            f"{download.root} lacks SH_Train.txt. Put the lists of the weakly supervised split in "
            "that folder, or import the original split as shanghaitech-one-class."
        )
    return {
        line.name: from_mask(masks.of(line.name), split)
        if line.name in masks.files or _ORIGINAL_TEST.fullmatch(line.name)
        else _normal(split)
        for split, list_name in ((TRAIN, "SH_Train.txt"), (TEST, "SH_Test.txt"))
        for line in download.lines(list_name)
    }


def read_scene_dependent(download: Download) -> dict[str, Annotation]:
    """ShanghaiTech-sd (Cao et al. 2023). Training videos are normal, whatever their masks say."""
    masks = _Masks(download)
    videos = {line.name: _normal(TRAIN) for line in download.lines("shanghaitech_sd_train.txt")}
    for line in download.lines("shanghaitech_sd_test.txt"):
        mask = masks.of(line.name)
        is_relabelled = line.name in _RELABELLED_NORMAL
        videos[line.name] = from_mask(np.zeros_like(mask) if is_relabelled else mask)
    return videos


def _normal(split: str) -> Annotation:
    return Annotation(NORMAL, split, events=[])


class _Masks:
    def __init__(self, download: Download) -> None:
        self._folder = download.need("test_frame_mask", "the benchmark's truth")
        self.files: dict[str, Path] = files_by_name(self._folder, ".npy")

    def of(self, name: str) -> Array:
        if name not in self.files:
            raise LapError(f"{self._folder} lacks {name}.npy, that video's truth. Put it there.")
        return checked_mask(load_array(self.files[name]), self.files[name])
