"""Keeps each video's pseudo labels, for Review to draw."""

import threading
from functools import lru_cache

from lap_core.datasets.annotation import NORMAL, TRAIN
from lap_core.fingerprints import fingerprint
from lap_core.ingest.streams import psi_streams
from lap_core.learning.pseudo_labels import pseudo_labels
from lap_core.library.marking import FrameRanges, true_ranges
from lap_core.library.snapshot import Snapshot, library_snapshot
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.prompt_score import METHOD_VERSION
from lap_core.workspace import Workspace
from lap_core.workspace.derived import recall, remember
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.records import Json, Video

# Videos that are opened while a dataset's labels are being computed wait for that one result.
_COMPUTING = threading.Lock()


def gets_pseudo_labels(video: Video) -> bool:
    return video.split == TRAIN and video.label != NORMAL and bool(psi_streams(video))


def pseudo_labelled_frames(workspace: Workspace, video: Video) -> FrameRanges:
    """The frames above the dataset's dynamic threshold.

    That takes every training video to find, so all their labels are kept. No mark changes them.
    """
    snapshot, dictionary = library_snapshot(workspace), current_dictionary(workspace)
    with _COMPUTING:
        by_video = _labelled_frames(workspace, snapshot, video.dataset_id, dictionary)
    return list(by_video.get(str(video.id), []))


@lru_cache(maxsize=4)
def _labelled_frames(
    workspace: Workspace, snapshot: Snapshot, dataset_id: int, dictionary: Dictionary
) -> Json:
    training = [v for v in snapshot.videos if v.dataset_id == dataset_id and v.split == TRAIN]
    taught = [
        (each.id, each.label == NORMAL, each.is_normal, each.scored_content()) for each in training
    ]
    encoders = [each.dataset.sentence_encoder for each in training[:1]]
    inputs = fingerprint(METHOD_VERSION, dictionary.version, encoders, taught)
    subject = f"pseudo-labelled-frames/{dataset_id}"
    by_video: Json | None = recall(workspace, {subject: inputs}).get(subject)
    if by_video is None:
        by_video = {}
        if found := pseudo_labels(workspace, training, dictionary):
            for each in found.videos:
                labels = found.of_video(each.id, found.dynamic_threshold)
                by_video[str(each.id)] = true_ranges(labels) if labels else []
        remember(workspace, {subject: (inputs, by_video)})
    return by_video
