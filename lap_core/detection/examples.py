"""Training videos as one table of rows on the device, and the batches drawn from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lap_core.detection.batch import Batch
from lap_core.encoders.gpu import upload
from lap_core.timeline import Array, Spans, Timeline, marks_on

_HARD_SHARE = 0.75  # of the windows from a long video, those centred on a high score
_PEAKS = 3
_PLACES, _APART_ROWS = 9, 8  # that the first windows go to; a multiple of the peaks
_WORKING_BYTES = 2**30  # of a GPU, that the table must leave for the network and its batches


@dataclass(frozen=True)
class Example:
    streams: Mapping[str, Timeline]
    is_abnormal: bool | None  # None for a video that only has marks
    anomaly_vector: Timeline | None = None
    marks: Timeline | None = None  # 1, 0 or NaN


def common_spans(streams: Mapping[str, Timeline]) -> Spans:
    """The finest step of the streams. Captions come at uneven steps, so they count only alone."""
    regular = [timeline for name, timeline in streams.items() if name != "text"]
    return max(regular or streams.values(), key=len).spans


def at_most(spans: Spans, count: int) -> Spans:
    """Whole spans merged into `count` nearly equal groups; fewer spans are never upsampled."""
    if len(spans) <= count:
        return spans
    return spans.cut_at(spans.frames[np.linspace(0, len(spans), count + 1).round().astype(int)])


def side_by_side(streams: Mapping[str, Timeline], spans: Spans) -> Array:
    """Shapes: one (N_i, D_i) per stream -> (len(spans), sum of D_i), in half precision."""
    aligned = [timeline.align(spans).values for timeline in streams.values()]
    return np.concatenate(aligned, axis=1, dtype=np.float16)


def _table(rows: int, width: int, device: torch.device) -> Tensor:
    """On the device if it fits there. Else it is in main memory, and each batch is uploaded."""
    if device.type != "cpu":
        with suppress(torch.OutOfMemoryError):
            _held_meanwhile = torch.empty(_WORKING_BYTES, dtype=torch.uint8, device=device)
            return torch.empty(rows, width, dtype=torch.float16, device=device)
    return torch.empty(rows, width, dtype=torch.float16)


class Pool:
    def __init__(self, examples: Sequence[Example], segments: int | None, device: str) -> None:
        """With `segments`, a video is resampled to so many rows; else it keeps its step."""
        grids = [common_spans(example.streams) for example in examples]
        self.spans = [at_most(spans, segments) for spans in grids] if segments else grids
        self.starts = np.cumsum([0, *map(len, self.spans)])
        width = sum(timeline.values.shape[1] for timeline in examples[0].streams.values())
        self.device = torch.device(device)
        self.inputs = _table(self.starts[-1], width, self.device)
        vectors, marks = [], []
        for number, (example, spans) in enumerate(zip(examples, self.spans, strict=True)):
            self.inputs[self.rows_of(number)] = torch.from_numpy(
                side_by_side(example.streams, spans)
            )
            vector = example.anomaly_vector
            vectors.append(vector.align(spans).values if vector else np.zeros(len(spans)))
            marks.append(marks_on(example.marks, spans))
        all_marks = np.concatenate(marks)
        self._anomaly_vector, self._marks = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (np.concatenate(vectors), all_marks)
        )
        labels = np.array([example.is_abnormal for example in examples], float)  # None is NaN
        self._normal, self._abnormal = labels == 0, labels == 1
        self._marked_rows = np.flatnonzero(~np.isnan(all_marks))
        self._peaks = np.full((len(examples), _PLACES), -1)
        self._is_guess = np.zeros(len(examples), bool)

    @property
    def has_marks(self) -> bool:
        return bool(len(self._marked_rows))

    def rows_of(self, video: int) -> slice:
        return slice(self.starts[video], self.starts[video + 1])

    def inputs_of(self, video: int) -> Tensor:
        return upload(self.inputs[self.rows_of(video)], self.device)

    def longer_than(self, length: int) -> list[int]:
        """The labelled videos that a window of this length does not cover."""
        is_long = (np.diff(self.starts) > length) & (self._normal | self._abnormal)
        return [int(video) for video in np.flatnonzero(is_long)]

    def hold_out(self, share: float, rng: np.random.Generator) -> list[tuple[int, bool]]:
        """Keep some labelled videos from the batches, and return each with its label."""
        held = []
        is_marked = np.isin(np.arange(len(self.spans)), self._video_of(self._marked_rows))
        for label, members in ((False, self._normal), (True, self._abnormal)):
            free = np.flatnonzero(members & ~is_marked)
            chosen = rng.choice(free, int(share * len(free)), replace=False) if share else free[:0]
            members[chosen] = False
            held += [(int(video), label) for video in chosen]
        return held

    def aim_at_unusual(self, video: int) -> None:
        """Centre the first windows of a long video on the places least like its usual.

        Scores alone would never lead to a brief event that the untrained head happens to score low.
        """
        rows = self.inputs_of(video).float()
        distances = (rows - rows.mean(dim=0)).square_().sum(dim=1).numpy(force=True)
        places = []
        for _ in range(_PLACES):  # apart from each other, so that one glitch cannot take them all
            places.append(row := int(distances.argmax()))
            distances[max(0, row - _APART_ROWS) : row + _APART_ROWS] = -1
        self._peaks[video] = places
        self._is_guess[video] = True

    def aim(self, video: int, scores: Array) -> None:
        """Centre later windows of a long video on its highest scores."""
        self._peaks[video] = np.resize(np.argsort(-scores, kind="stable")[:_PEAKS], _PLACES)
        self._is_guess[video] = False

    def draw(self, rng: np.random.Generator, per_class: int, length: int) -> Batch:
        """Normal videos, abnormal videos, and windows around marks, which carry no video label."""
        labelled = np.concatenate([
            rng.choice(members, min(per_class, len(members)), replace=False)
            for members in map(np.flatnonzero, (self._normal, self._abnormal))
        ])  # fmt: skip
        counts = np.diff(self.starts)
        peaks = self._peaks[labelled, rng.integers(_PLACES, size=len(labelled))]
        # A random window of an abnormal video would mostly miss the event, and still be blamed.
        is_aimed = (peaks >= 0) & (
            self._abnormal[labelled] | (rng.random(len(peaks)) < _HARD_SHARE)
        )
        centres = np.where(is_aimed, peaks, rng.integers(counts[labelled]))
        marked = rng.choice(self._marked_rows, min(per_class // 2 + 1, len(self._marked_rows)))
        marked_videos = self._video_of(marked)
        videos = np.concatenate([labelled, marked_videos])
        centres = np.concatenate([centres, marked - self.starts[marked_videos]])
        has_label = np.arange(len(videos)) < len(labelled)

        length = min(length, counts[videos].max())
        jitter = rng.integers(length // 4, 3 * length // 4 + 1, len(videos)).clip(max=length - 1)
        firsts = (centres - jitter).clip(0, (counts[videos] - length).clip(0))
        positions = firsts[:, None] + np.arange(length)
        last = counts[videos, None] - 1
        chosen = torch.from_numpy(self.starts[videos, None] + np.minimum(positions, last))
        rows = upload(chosen, self.device)
        inputs = self.inputs.index_select(0, (chosen if self.inputs.is_cpu else rows).flatten())
        # An untrained head would pick a row of noise and learn it by heart, so it is not asked yet.
        is_guess = self._is_guess[videos] & self._abnormal[videos]
        suspects = ~is_guess[:, None] | (np.abs(positions - centres[:, None]) <= 1)
        return Batch(
            inputs=upload(inputs, self.device).unflatten(0, rows.shape),
            mask=self._to_device(positions <= last),
            normal=self._to_device(self._normal[videos] & has_label),
            abnormal=self._to_device(self._abnormal[videos] & has_label),
            anomaly_vector=self._anomaly_vector[rows],
            marks=self._marks[rows],
            suspects=self._to_device(suspects),
        )

    def _video_of(self, rows: Array) -> Array:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def _to_device(self, array: Array) -> Tensor:
        return upload(torch.from_numpy(array), self.device)
