"""IITB Corridor (Rodrigues et al. 2020): a video starts with a black frame, which has no truth."""

from pathlib import Path

import numpy as np

from lap_core.datasets.annotation import TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.benchmarks.masks import checked_mask, one_class_by_folder
from lap_core.datasets.features import load_array
from lap_core.datasets.side_files import files_by_name
from lap_core.media.formats import numbered_images
from lap_core.timeline import Array

PLACES = {TRAIN: "Train/{0}/{0}", TEST: "Test/{0}/{0}"}


def read(download: Download) -> dict[str, Annotation]:
    folder = download.need("Test_Annotation", "the benchmark's truth")
    footage = {
        stem.lstrip("0"): download.footage.get(download.name_in(TEST, stem))
        for stem in download.stems_in(TEST)
    }
    masks = {
        file.stem: _frame_mask(file, footage.get(file.stem.lstrip("0")))
        for file in files_by_name(folder, ".npy").values()
    }
    return one_class_by_folder(download, masks, folder)


def _frame_mask(file: Path, footage: Path | None) -> Array:
    """The black frame counts as normal. Scripts that extract images often leave it out."""
    mask = checked_mask(load_array(file), file)
    if footage and footage.is_dir() and len(numbered_images(footage)) == len(mask):
        return mask
    return np.insert(mask, 0, False)
