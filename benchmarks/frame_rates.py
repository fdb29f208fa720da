"""The development footage with frames dropped, against the same at the rate it was recorded at.

Each clip that has an incident keeps the first frame of every second, or of every fifth of one. The
figures are the incidents found at the shipped threshold, and the pictures embedded per second of
footage, which is nearly all of the cost.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

import lap_core
from benchmarks.common import Figures, workspace_with
from benchmarks.development import DATASETS, Clip, clips_of, scores_from, streams_of
from lap_core.encoders.fast_pass import Second, embed_seconds, read_seconds
from lap_core.encoders.image_text import open_encoder
from lap_core.evaluation.incidents import event_metrics
from lap_core.media.footage import open_footage, with_times
from lap_core.scoring.matching import picture_matcher
from lap_core.timeline import tick_of

_RATES = {"the recorded rate": 1000, "5 frames a second": 5, "1 frame a second": 1}


def measure() -> Figures:
    clips = [c for c in clips_of(workspace_with(*DATASETS), DATASETS) if c.recording.incidents]
    matcher = picture_matcher(open_encoder(), lap_core.load_dictionary("default"))
    figures = {}
    for title, rate in _RATES.items():
        recordings, pictures = [], 0
        for clip in clips:
            seconds = list(_seconds(clip, rate))
            rows = list(embed_seconds(seconds, open_encoder().pictures()))
            recording = clip.with_scores(scores_from(matcher, streams_of(rows)), matcher)
            recordings.append(replace(recording, is_normal=np.zeros(len(rows), bool)))
            pictures += sum(len(each.pictures()) for each in seconds)
        figures[f"{title}: found"] = float(event_metrics(recordings).found)
        figures[f"{title}: pictures a second"] = pictures / sum(c.video.duration_s for c in clips)
    return figures


def _seconds(clip: Clip, rate: int) -> Iterator[Second]:
    footage = open_footage(Path(str(clip.video.source)))
    ticks = groupby(with_times(footage, footage.scan()), lambda timed: tick_of(timed[0], rate))
    kept = (next(frames) for _, frames in ticks)
    return read_seconds(footage.geometry, kept, open_encoder().pictures().backend.size)
