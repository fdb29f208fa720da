"""Many videos laid end to end, and cut wherever a score or the truth changes."""

from collections.abc import Sequence

import numpy as np

from lap_core.timeline import Array, Spans, Timeline


class Stretches:
    """Parallel arrays with a row per stretch. A video without truth is abnormal throughout."""

    def __init__(self, scores: Sequence[Timeline], truths: Sequence[Timeline | None]) -> None:
        labels = [
            truth or _all_abnormal(each.spans) for each, truth in zip(scores, truths, strict=True)
        ]
        frame_counts = [each.spans.frame_count for each in scores]
        if frame_counts != [each.spans.frame_count for each in labels]:
            raise ValueError("Each video's scores and truth must cover the same frames.")
        offsets = np.cumsum([0, *frame_counts])
        scored, labelled = _end_to_end(scores, offsets), _end_to_end(labels, offsets)
        # The truth changes seldom, so its edges are slotted in among those of the scores.
        edges, cuts = scored.spans.frames, labelled.spans.frames
        cuts = cuts[edges[edges.searchsorted(cuts)] != cuts]
        places = edges.searchsorted(cuts)
        edges = np.insert(edges, places, cuts)

        self.video_edges = edges.searchsorted(offsets)  # each video's first row, and the end
        self.scores = np.insert(scored.values, places, scored.values[places - 1])
        rows_per_label = np.diff(edges.searchsorted(labelled.spans.frames))
        self.labels = labelled.values.astype(bool).repeat(rows_per_label)
        self.lengths = np.diff(edges)
        self.videos = np.arange(len(scores)).repeat(np.diff(self.video_edges))
        self.first_frames = edges[:-1] - offsets[self.videos]
        self._has_truth = np.array([truth is not None for truth in truths])

    def with_truth(self) -> tuple[Array, Array, Array, Array]:
        """Score, label, length and video number of the stretches whose truth is known."""
        rows = self._has_truth[self.videos]
        return self.scores[rows], self.labels[rows], self.lengths[rows], self.videos[rows]


def _all_abnormal(spans: Spans) -> Timeline:
    return Timeline(spans, np.ones(len(spans), bool))


def _end_to_end(timelines: Sequence[Timeline], offsets: Array) -> Timeline:
    """Times mean nothing across videos, so frames stand in for them."""
    starts = np.concatenate([each.spans.frames[:-1] for each in timelines])
    starts = starts + offsets[:-1].repeat([len(each.values) for each in timelines])
    edges = np.append(starts, offsets[-1])
    values = np.concatenate([each.values for each in timelines])
    return Timeline(Spans(edges, edges.astype(np.float64)), values)
