"""What pseudo anomaly labelling would tell training, over all abnormal training videos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TRAIN, categories
from lap_core.ingest.streams import psi_streams, with_text
from lap_core.library.marks import MarkChange, Verdict, give_verdicts
from lap_core.library.snapshot import library_snapshot
from lap_core.scoring.matching import matcher_for
from lap_core.scoring.model_streams import NORMAL_SAMPLE_ROWS, sample_rows, with_readable
from lap_core.semantics.dictionary import Dictionary
from lap_core.timeline import Array, Timeline, marks_on
from lap_core.workspace import Workspace
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

FIXED_THRESHOLD = 0.5
_CANDIDATES = 500  # the rows nearest to the threshold, among which videos take turns


@dataclass(frozen=True)
class Row:
    video: Video
    start_frame: int
    end_frame: int
    start_s: float
    match: float
    prompt: str
    marked_abnormal: bool | None  # None without a mark


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def winning_prompts(self) -> list[str]:
        """The prompts that are some row's best match, the most frequent first."""
        wins = Counter(self.best_prompt.tolist())
        return [self.dictionary.texts[prompt] for prompt, _ in wins.most_common()]

    def marks(self, workspace: Workspace) -> Array:
        """Per row: 1 where an analyst confirmed, 0 where she dismissed, and NaN elsewhere."""
        marks = np.full(len(self.anomaly_vector), np.nan)
        latest = {video.id: video for video in library_snapshot(workspace).videos}
        for earlier, vector, first in zip(
            self.videos, self.vectors, self._first_rows, strict=False
        ):
            if (video := latest.get(earlier.id)) and (video.marks or video.reviewed):
                own = Timelines(workspace.root, video).marks()
                marks[first : first + len(vector)] = marks_on(own, vector.spans)
        return marks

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
        """The rows closest to the threshold on one side, where a label is least certain.

        A video's rows resemble each other, so each video shows one before any shows a second.
        """
        return [self._row(row, marks) for row in _in_turns(self, threshold, above, prompt)[:limit]]

    def of_video(self, video_id: int, threshold: float) -> Timeline | None:
        """True where the label is 'abnormal'. None for a video that gets no pseudo labels."""
        pairs = zip(self.videos, self.vectors, strict=True)
        vector = next((vector for video, vector in pairs if video.id == video_id), None)
        return vector and Timeline(vector.spans, vector.values > threshold)

    @cached_property
    def _first_rows(self) -> Array:
        return np.cumsum([0, *map(len, self.vectors)])

    def owners(self, rows: Array | int) -> Array:
        """The place in `videos` of each row's video."""
        return np.asarray(self._first_rows.searchsorted(rows, side="right") - 1)

    def _row(self, row: int, marks: Array) -> Row:
        owner = int(self.owners(row))
        spans, place = self.vectors[owner].spans, row - self._first_rows[owner]
        return Row(
            video=self.videos[owner],
            start_frame=int(spans.frames[place]),
            end_frame=int(spans.frames[place + 1]),
            start_s=float(spans.seconds[place]),
            match=float(self.anomaly_vector[row]),
            prompt=self.dictionary.texts[self.best_prompt[row]],
            marked_abnormal=None if np.isnan(marks[row]) else bool(marks[row]),
        )


@lru_cache(maxsize=8)  # no mark changes it, and a page asks after each
def _in_turns(labels: PseudoLabels, threshold: float, above: bool, prompt: str | None) -> Array:
    fits = (labels.anomaly_vector > threshold) == above
    if prompt is not None:
        fits &= labels.best_prompt == labels.dictionary.texts.index(prompt)
    rows = np.flatnonzero(fits)
    distances = np.abs(labels.anomaly_vector[rows] - threshold)
    close = distances.argpartition(min(_CANDIDATES, len(rows) - 1))[:_CANDIDATES]
    rows = rows[close[distances[close].argsort(kind="stable")]]
    seen: Counter[int] = Counter()
    turns = []
    for owner in labels.owners(rows).tolist():
        turns.append(seen[owner])
        seen[owner] += 1
    return np.asarray(rows[np.argsort(turns, kind="stable")])


def pseudo_labels(
    workspace: Workspace,
    videos: Sequence[Video],
    dictionary: Dictionary,
    *,
    as_in_paper: bool = False,
) -> PseudoLabels | None:
    """Compute one dataset's pseudo labels, from calibrated Ψ or from the paper's raw cosines.

    None if no abnormal training video has that stream.
    """
    training = sorted((video for video in videos if video.split == TRAIN), key=lambda v: v.path)
    streams = (name for video in training for name in psi_streams(video))
    stream = "text" if as_in_paper else next(streams, "text")
    training = [video for video in training if stream in psi_streams(video)]
    if not training:
        return None
    root, encoder = workspace.root, training[0].dataset.sentence_encoder
    training = with_text(root, training, encoder) if stream == "text" else training
    training = with_readable(root, training, stream)
    normal = [video for video in training if video.is_normal]
    if not (abnormal := [video for video in training if video.label != NORMAL]):
        return None
    sample = sample_rows(root, normal, stream, NORMAL_SAMPLE_ROWS) if normal else None
    prompts = matcher_for(root, abnormal[0], stream, dictionary, sample)
    found = [
        prompts.best_matches(Timelines(root, v).stream(stream), calibrated=not as_in_paper)
        for v in abnormal
    ]
    vectors, best = zip(*found, strict=True)
    return PseudoLabels(dictionary, abnormal, vectors, np.concatenate(best))


def override(workspace: Workspace, row: Row, *, is_abnormal: bool) -> list[MarkChange]:
    """Mark a row, which overrules its pseudo label."""
    label = next(iter(categories(row.video.label)), ABNORMAL) if is_abnormal else NORMAL
    return give_verdicts(workspace, [Verdict(row.video.id, row.start_frame, row.end_frame, label)])
