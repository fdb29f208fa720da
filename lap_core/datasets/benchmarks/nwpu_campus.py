"""NWPU Campus (Cao et al. 2023): the same names in both folders, and all truth in one file."""

import zlib
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Annotation, parse_label
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.benchmarks.masks import checked_mask, from_mask, one_class_by_folder
from lap_core.datasets.names import without_suffix
from lap_core.errors import LapError
from lap_core.files import is_damage
from lap_core.timeline import Array

PLACES = {TRAIN: "Train/{0}", TEST: "Test/{0}"}


def read_one_class(download: Download) -> dict[str, Annotation]:
    truth, masks = _truth(download)
    return one_class_by_folder(download, masks, truth)


def read_weakly_supervised(download: Download) -> dict[str, Annotation]:
    """Each split takes from both folders; a list is named `<new split>Set_<original folder>`."""
    truth, masks = _truth(download)
    videos = {
        line.name: Annotation(NORMAL, split, events=[])
        for split, list_name in ((TRAIN, "trainingSet_train.txt"), (TEST, "testingSet_train.txt"))
        for line in download.lines(list_name, folder=TRAIN)
    }
    for line in download.lines("trainingSet_test_label.txt", folder=TEST):
        label = parse_label(line.fields[0]) if len(line.fields) == 1 else None
        if label not in {NORMAL, ABNORMAL}:
            raise line.error("expected the video, and then 0 for normal or 1 for abnormal")
        videos[line.name] = Annotation(label, TRAIN, events=[])
    for line in download.lines("testingSet_test.txt", folder=TEST):
        if (stem := PurePosixPath(line.name).name) not in masks:
            raise line.error(f"{truth} has no truth for '{stem}'. Check its spelling")
        videos[line.name] = from_mask(masks[stem])
    return videos


def _truth(download: Download) -> tuple[Path, dict[str, Array]]:
    path = download.need("NWPU_Campus_gt.npz", "the benchmark's groundtruth")
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
    except (OSError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        if not is_damage(error):
            raise
        raise LapError(
            f"{path} is pickled, cut off or not a .npz file. Download it again."
        ) from error
    return path, {
        without_suffix(name): checked_mask(np.asarray(values), f"'{name}' in {path}")
        for name, values in arrays.items()
    }
