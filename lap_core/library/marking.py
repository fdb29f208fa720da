"""What an analyst needs beside a video while marking it."""

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, categories
from lap_core.library.marks import labels_in_use
from lap_core.semantics.dictionary import UNCATEGORISED
from lap_core.timeline import Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.events import Piece, State, said_of
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

FrameRanges = list[list[int]]


def suggested_labels(workspace: Workspace, video: Video) -> list[str]:
    """Normal, abnormal, and the categories of the dictionary and of the video's dataset."""
    of_prompts = {prompt.category for prompt in current_dictionary(workspace).prompts}
    labels = labels_in_use(workspace, video.dataset_id) | (of_prompts - {UNCATEGORISED})
    names = {name for label in labels for name in categories(label)}
    return [NORMAL, ABNORMAL, *sorted(names, key=str.casefold)]


def true_frames(workspace: Workspace, video: Video) -> FrameRanges | None:
    """The abnormal frames, if every frame's state is known."""
    truth = Timelines(workspace.root, video).truth()
    return None if truth is None else true_ranges(truth)


def true_ranges(timeline: Timeline) -> FrameRanges:
    """The half-open frames of each run of true values."""
    changes = np.flatnonzero(np.diff(timeline.values.astype(int), prepend=0, append=0))
    return list(timeline.spans.frames[changes].reshape(-1, 2).tolist())


def verdict_on(video: Video, start_frame: int, peak_frame: int, end_frame: int) -> State:
    """Say what the video's marks make of an event that lies within it."""
    piece = Piece(video.id, start_frame, end_frame)
    return said_of([piece], (video.id, peak_frame), {video.id: video.marks})[0]
