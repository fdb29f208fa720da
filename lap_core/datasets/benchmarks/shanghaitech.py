"""ShanghaiTech (Liu et al. 2018) in its weakly supervised split (Zhong et al. 2019)."""

import re

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Annotation, Interval
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.features import load_array
from lap_core.errors import LapError

_FPS = 24


def read(download: Download) -> dict[str, Annotation]:
    masks = download.find("test_frame_mask")
    if masks is None:
        raise LapError(f"{download.root} lacks the truth, testing/test_frame_mask/*.npy.")
    videos = {}
    for split, list_name in ((TRAIN, "SH_Train.txt"), (TEST, "SH_Test.txt")):
        for line in download.lines(list_name):
            scene = line.name.partition("_")[0]
            if (mask_file := masks / f"{line.name}.npy").exists():
                mask = load_array(mask_file).ravel() > 0
                edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
                # Frame truth of training videos would make the supervision strong.
                events: list[Interval] = line.events(edges, ABNORMAL) if split == TEST else []
                label = ABNORMAL if edges else NORMAL
                videos[line.name] = Annotation(label, split, scene, None, _FPS, len(mask), events)
            elif re.fullmatch(r"[0-9]{2}_[0-9]{4}", line.name):  # the original test videos
                raise line.error(f"{line.name} is abnormal, but {mask_file} is missing")
            else:
                videos[line.name] = Annotation(NORMAL, split, scene, fps=_FPS)
    return videos
