"""CUHK Avenue (Lu et al. 2013): the same names in both splits, and truth as pixel masks."""

from pathlib import Path

import numpy as np

from lap_core.datasets.annotation import TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.benchmarks.masks import one_class_by_folder
from lap_core.datasets.side_files import files_by_name
from lap_core.errors import LapError
from lap_core.files import is_damage
from lap_core.timeline import Array

PLACES = {TRAIN: "training_videos/{0}", TEST: "testing_videos/{0}"}


def read(download: Download) -> dict[str, Annotation]:
    folder = download.need("testing_label_mask", "the benchmark's ground_truth_demo")
    files = files_by_name(folder, ".mat")
    masks = {name.removesuffix("_label"): _frame_mask(file) for name, file in files.items()}
    return one_class_by_folder(download, masks, folder)


def _frame_mask(path: Path) -> Array:
    """A frame is abnormal if any of its pixels is."""
    from scipy.io import loadmat

    wrong = LapError(
        f"{path} must be a MATLAB file whose 'volLabel' is a cell array with a pixel mask for each "
        "frame. Download the benchmark's truth again."
    )
    try:
        cells = loadmat(path, variable_names=["volLabel"])["volLabel"]
    except Exception as error:  # SciPy has no one error for a damaged file
        if not is_damage(error):
            raise
        raise wrong from error
    if cells.dtype != object or not cells.size:
        raise wrong
    return np.array([pixels.sum() > 0 for pixels in cells.ravel()])
