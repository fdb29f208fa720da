"""What an analyst needs beside a video while marking it."""

import threading

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TRAIN, categories
from lap_core.semantics.dictionary import UNCATEGORISED
from lap_core.semantics.scoring import METHOD_VERSION
from lap_core.timeline import Timeline
from lap_core.workflows.library import scored_content
from lap_core.workflows.matching import psi_streams
from lap_core.workflows.pseudo_labels import pseudo_labels
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.marks import labels_in_use
from lap_core.workspace.tables import Json, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import list_videos

FrameRanges = list[list[int]]

# Videos that are opened while a dataset's labels are being computed wait for that one result.
_COMPUTING = threading.Lock()


def suggested_labels(workspace: Workspace, video: Video) -> list[str]:
    """Normal, abnormal, and the categories of the dictionary and of the video's dataset."""
    of_prompts = {prompt.category for prompt in current_dictionary(workspace).prompts}
    labels = labels_in_use(workspace, video.dataset_id) | (of_prompts - {UNCATEGORISED})
    names = {name for label in labels for name in categories(label)}
    return [NORMAL, ABNORMAL, *sorted(names, key=str.casefold)]


def true_frames(workspace: Workspace, video: Video) -> FrameRanges | None:
    """The abnormal frames, if every frame's state is known."""
    truth = Timelines(workspace.root, video).truth()
    return None if truth is None else _ranges(truth)


def gets_pseudo_labels(video: Video) -> bool:
    return video.split == TRAIN and video.label != NORMAL and bool(psi_streams(video))


def pseudo_labelled_frames(workspace: Workspace, video: Video) -> FrameRanges:
    """The frames above the dataset's dynamic threshold.

    That takes every training video to find, so all their labels are kept. No mark changes them.
    """
    dictionary, dataset = current_dictionary(workspace), video.dataset
    training = [each for each in list_videos(workspace, dataset.name) if each.split == TRAIN]
    taught = [(each.id, each.label == NORMAL, scored_content(each)) for each in training]
    inputs = fingerprint(METHOD_VERSION, dictionary.version, dataset.sentence_encoder, taught)
    subject = f"pseudo-labelled-frames/{dataset.id}"
    with _COMPUTING:
        by_video: Json | None = recall(workspace, {subject: inputs}).get(subject)
        if by_video is None:
            by_video = {}
            if found := pseudo_labels(workspace, training, dictionary):
                for each in found.videos:
                    labels = found.of_video(each.id, found.dynamic_threshold)
                    by_video[str(each.id)] = _ranges(labels) if labels else []
            remember(workspace, {subject: (inputs, by_video)})
    return list(by_video.get(str(video.id), []))


def _ranges(timeline: Timeline) -> FrameRanges:
    """The half-open frames of each run of true values."""
    changes = np.flatnonzero(np.diff(timeline.values.astype(int), prepend=0, append=0))
    return list(timeline.spans.frames[changes].reshape(-1, 2).tolist())
