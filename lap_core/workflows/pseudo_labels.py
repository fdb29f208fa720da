"""What pseudo anomaly labelling would tell training, over all abnormal training videos."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TRAIN, Mark, categories
from lap_core.semantics.dictionary import Dictionary
from lap_core.timeline import Array, Timeline, marks_on
from lap_core.workflows.calibrate import NORMAL_SAMPLE_ROWS
from lap_core.workflows.matching import psi_streams
from lap_core.workflows.scorer import Scorer
from lap_core.workflows.streams import sample_rows
from lap_core.workspace import Workspace
from lap_core.workspace.marks import MarkChange, change_marks, replacing
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import Timelines

FIXED_THRESHOLD = 0.5


@dataclass(frozen=True)
class Row:
    video: Video
    start_frame: int
    end_frame: int
    start_s: float
    match: float
    prompt: str
    mark: float  # 1, 0 or NaN


@dataclass(frozen=True)
class PseudoLabels:
    """Each array has an entry per row of the videos, one video after another."""

    dictionary: Dictionary
    videos: Sequence[Video]
    vectors: Sequence[Timeline]  # c, per video
    best_prompt: Array

    @cached_property
    def anomaly_vector(self) -> Array:
        return np.concatenate([vector.values for vector in self.vectors])

    @cached_property
    def dynamic_threshold(self) -> float:
        """LAP eq. 13, over all these rows where training takes one batch."""
        return float(self.anomaly_vector.mean() + self.anomaly_vector.std())

    def marks(self, workspace: Workspace, videos: Sequence[Video]) -> Array:
        """Per row, from these up-to-date records of the videos."""
        latest = {video.id: video for video in videos}
        parts = (
            marks_on(Timelines(workspace.root, latest.get(video.id, video)).marks(), vector.spans)
            for video, vector in zip(self.videos, self.vectors, strict=True)
        )
        return np.concatenate(list(parts))

    def agreement(self, marks: Array, threshold: float) -> tuple[float | None, float | None]:
        """Precision and recall on the rows that have a mark."""
        labelled, confirmed = (self.anomaly_vector > threshold) & ~np.isnan(marks), marks == 1
        right = (labelled & confirmed).sum()
        precision, recall = (right / n.sum() if n.any() else None for n in (labelled, confirmed))
        return precision, recall

    def nearest(
        self,
        marks: Array,
        threshold: float,
        *,
        above: bool,
        prompt: str | None = None,
        limit: int = 8,
    ) -> list[Row]:
        """The rows closest to the threshold on one side, where a label is least certain."""
        fits = (self.anomaly_vector > threshold) == above
        if prompt is not None:
            fits &= self.best_prompt == self.dictionary.texts.index(prompt)
        rows = np.flatnonzero(fits)
        rows = rows[
            np.argsort(np.abs(self.anomaly_vector[rows] - threshold), kind="stable")[:limit]
        ]
        starts = np.cumsum([0, *map(len, self.vectors)])
        found = []
        for row, owner in zip(rows, np.searchsorted(starts, rows, side="right") - 1, strict=True):
            spans, place = self.vectors[owner].spans, row - starts[owner]
            start, end = spans.frames[place : place + 2].tolist()
            match, text = self.anomaly_vector[row], self.dictionary.texts[self.best_prompt[row]]
            time_s = float(spans.seconds[place])
            found.append(
                Row(self.videos[owner], start, end, time_s, float(match), text, marks[row])
            )
        return found

    def of_video(self, video_id: int, threshold: float) -> Timeline | None:
        """True where the label is 'abnormal'. None for a video that gets no pseudo labels."""
        pairs = zip(self.videos, self.vectors, strict=True)
        vector = next((vector for video, vector in pairs if video.id == video_id), None)
        return vector and Timeline(vector.spans, vector.values > threshold)


def pseudo_labels(
    workspace: Workspace,
    videos: Sequence[Video],
    dictionary: Dictionary,
    *,
    as_in_paper: bool = False,
) -> PseudoLabels | None:
    """For one dataset: calibrated as in the recipe `default`, or raw cosines with the captions.

    None if no abnormal training video has that stream.
    """
    training = sorted((video for video in videos if video.split == TRAIN), key=lambda v: v.path)
    streams = (name for video in training for name in psi_streams(video))
    stream = "text" if as_in_paper else next(streams, "text")
    training = [video for video in training if stream in psi_streams(video)]
    abnormal, normal = (
        [v for v in training if (v.label == NORMAL) == kind] for kind in (False, True)
    )
    if not abnormal:
        return None
    root, encoder = workspace.root, abnormal[0].dataset.sentence_encoder
    Scorer(root, dictionary, sentence_encoder=encoder, psi_stream=stream).prepare(training)
    sample = {stream: sample_rows(root, normal, stream, NORMAL_SAMPLE_ROWS)} if normal else None
    prompts = Scorer(root, dictionary, normal=sample).prompts_for(abnormal[0], stream)
    found = [
        prompts.best_matches(Timelines(root, v).stream(stream), calibrated=not as_in_paper)
        for v in abnormal
    ]
    vectors, best = zip(*found, strict=True)
    return PseudoLabels(dictionary, abnormal, vectors, np.concatenate(best))


def override(
    workspace: Workspace, row: Row, video: Video, *, is_abnormal: bool
) -> list[MarkChange]:
    """Mark a row, which overrules its pseudo label. `video` is the row's, as it is now."""
    label = next(iter(categories(video.label)), ABNORMAL) if is_abnormal else NORMAL
    mark = Mark(start_frame=row.start_frame, end_frame=row.end_frame, label=label, note="")
    return change_marks(workspace, [replacing(video, mark)])
