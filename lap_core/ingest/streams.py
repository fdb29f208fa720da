"""Finds the encoder behind a stream, and embeds captions as the stream `text`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.encoders.sentences import open_sentence_encoder
from lap_core.errors import LapError
from lap_core.failures import where_possible
from lap_core.files import atomic
from lap_core.ingest.imported import UNNAMED
from lap_core.progress import SILENT, Progress
from lap_core.workspace.arrays import as_npy, is_whole
from lap_core.workspace.records import Origin, Stream, Video
from lap_core.workspace.timelines import Timelines

# The streams that prompts can be matched against, best first, and what users call them.
PSI_STREAMS = {"visual": "pictures", "text": "captions"}
_VIDEOS_PER_ROUND = 16


class MadeBy(Protocol):
    """Names the encoder of a stream that a video has, or that a model needs."""

    @property
    def model(self) -> str: ...
    @property
    def revision(self) -> str: ...


def psi_streams(video: Video) -> list[str]:
    """Imported embeddings count only if their encoder is named, since it must embed the prompts."""
    named = {name for name, stream in video.streams.items() if stream.model != UNNAMED}
    if video.captions and "text" not in video.streams:
        named.add("text")
    return [name for name in PSI_STREAMS if name in named]


def psi_stream_named(source: str | None) -> str | None:
    streams = {word: name for name, word in PSI_STREAMS.items()}
    if source is not None and source not in streams:
        raise LapError(f"Ψ comes from {' or '.join(streams)}, not from '{source}'.")
    return streams.get(source or "")


def stream_names(video: Video) -> set[str]:
    """Including `text`, which is computed from the captions when it is first needed."""
    return video.streams.keys() | ({"text"} if video.captions else set())


def find_checkpoint(stream: MadeBy, progress: Progress = SILENT) -> Checkpoint:
    """The model that made a stream. Offline, an environment variable may name a copy of it."""
    for variable in ("LAP_ENCODER", "LAP_SENTENCE_ENCODER"):
        folder = os.environ.get(variable)
        if folder and Path(folder).is_dir() and locate(folder).revision == stream.revision:
            return locate(folder)
    return _same_weights(stream, locate(stream.model, progress))


def encoder_of(
    stream: MadeBy,
    name: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> ImageTextEncoder:
    """The encoder of a `visual` stream. `name` says where else to find that model."""
    checkpoint = locate(name, progress) if name else find_checkpoint(stream, progress)
    return open_encoder(_same_weights(stream, checkpoint).name, compute, progress)


def with_text(
    root: Path, videos: Sequence[Video], encoder_name: str | None, progress: Progress = SILENT
) -> list[Video]:
    """These videos, with their captions embedded as the stream `text` unless one was imported.

    A file is named by its inputs, and made once.
    """
    if not any(video.captions and not video.has_imported("text") for video in videos):
        return list(videos)
    encoder = open_sentence_encoder(encoder_name, progress)
    videos = [_with_text_of(encoder.checkpoint, video) for video in videos]
    captioned = (video for video in videos if video.captions and not video.has_imported("text"))
    missing = [video for video in captioned if not is_whole(root / video.streams["text"].file)]
    if missing:
        progress.begin(f"Embedding the captions of {len(missing):,} videos (once)", len(missing))
    for start in range(0, len(missing), _VIDEOS_PER_ROUND):
        group = missing[start : start + _VIDEOS_PER_ROUND]
        # A video whose captions are damaged says so when its stream is read.
        captions = where_possible(group, lambda video: Timelines(root, video).captions)
        texts = {video: each.values.tolist() for video, each in captions if each}
        if texts:  # in well-filled batches
            encoder.embed_sentences([text for each in texts.values() for text in each])
        for video, each in texts.items():
            with atomic(root / video.streams["text"].file) as partial:
                partial.write_bytes(as_npy(encoder.embed_sentences(each)))
        progress.advance(len(group))
    return videos


def _with_text_of(checkpoint: Checkpoint, video: Video) -> Video:
    if not video.captions or video.has_imported("text"):
        return video
    file = f"{video.captions.file.removesuffix('.json')}-{checkpoint.revision}.npy"
    text = Stream(file, Origin.CAPTIONS, checkpoint.name, checkpoint.revision, "captions")
    return replace(video, streams={**video.streams, "text": text})


def _same_weights(stream: MadeBy, checkpoint: Checkpoint) -> Checkpoint:
    if stream.revision not in ("", checkpoint.revision):  # imported streams have none
        raise LapError(
            f"The dataset was embedded by {stream.model} (weights {stream.revision}), but "
            f"this is {checkpoint.name} (weights {checkpoint.revision}). Use that model, or add "
            "the footage as a new dataset."
        )
    return checkpoint
