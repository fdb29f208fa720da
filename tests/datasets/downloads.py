"""Generated stand-ins for the files of a downloaded benchmark."""

import numpy as np
from PIL import Image

from lap_core.workspace.timelines import Timelines
from tests.footage import numbered


def save(path, *shape, value=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.full(shape, value, np.float16))


def images(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        Image.fromarray(numbered(number)).save(folder / f"{number}.jpg")


def abnormal_frames(workspace, video):
    truth = Timelines(workspace.root, video).truth()
    return np.flatnonzero(np.repeat(truth.values, truth.spans.lengths)).tolist()
