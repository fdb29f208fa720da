"""Finds the encoder behind a stream, and matches a dictionary against that stream."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.encoders.sentences import open_sentence_encoder
from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.scoring import CaptionScorer, Embed, PictureScorer, PromptScorer
from lap_core.timeline import Array
from lap_core.workflows.failures import where_possible
from lap_core.workflows.imported import UNNAMED
from lap_core.workspace.arrays import as_npy, is_whole
from lap_core.workspace.tables import Stream, Video
from lap_core.workspace.timelines import Timelines, stored_rows

# The streams that prompts can be matched against, best first, and what users call them.
PSI_STREAMS = {"visual": "pictures", "text": "captions"}
_VIDEOS_PER_ROUND = 16


def psi_streams(video: Video) -> list[str]:
    """Imported embeddings count only if their encoder is named, since it must embed the prompts."""
    named = {name for name, stream in video.streams.items() if stream["model"] != UNNAMED}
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


def find_checkpoint(stream: Stream, progress: Progress = SILENT) -> Checkpoint:
    """The model that made a stream. Offline, an environment variable may name a copy of it."""
    for variable in ("LAP_ENCODER", "LAP_SENTENCE_ENCODER"):
        folder = os.environ.get(variable)
        if folder and Path(folder).is_dir() and locate(folder).revision == stream["revision"]:
            return locate(folder)
    return _same_weights(stream, locate(stream["model"], progress))


def encoder_of(
    stream: Stream,
    name: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> ImageTextEncoder:
    """The encoder of a `visual` stream. `name` says where else to find that model."""
    checkpoint = locate(name, progress) if name else find_checkpoint(stream, progress)
    return open_encoder(_same_weights(stream, checkpoint).name, compute, progress)


def picture_scorer(
    encoder: ImageTextEncoder,
    dictionary: Dictionary,
    progress: Progress = SILENT,
    normal: Array | None = None,
) -> PictureScorer:
    return PictureScorer(dictionary, lambda texts: encoder.embed_sentences(texts, progress), normal)


def prompt_scorer(
    root: Path,
    video: Video,
    name: str,
    dictionary: Dictionary,
    normal: Array | None = None,
    progress: Progress = SILENT,
) -> PromptScorer:
    """The scorer for every video whose stream `name` was made like this video's."""
    kind, embed = _matcher(root, video, name, progress)
    return kind(dictionary, embed, normal)


def sentence_vector(
    root: Path, videos: Sequence[Video], name: str, text: str, progress: Progress
) -> Array:
    """One sentence as `prompt_scorer` would embed it, without the hundreds that a score needs."""
    readable = (video for video in videos if is_whole(root / video.streams[name]["file"]))
    kind, embed = _matcher(root, next(readable, videos[0]), name, progress)
    return np.asarray(kind.vectors_of([text], embed)[0])


def _matcher(
    root: Path, video: Video, name: str, progress: Progress
) -> tuple[type[PromptScorer], Embed]:
    stream = video.streams[name]
    encoder = (
        encoder_of(stream, progress=progress)
        if name == "visual"
        else open_sentence_encoder(find_checkpoint(stream, progress).name, progress)
    )

    def embed(texts: Sequence[str]) -> Array:
        vectors = encoder.embed_sentences(texts, progress)
        stored, expected = stored_rows(root, stream).shape[1], vectors.shape[1]
        if stored != expected:
            raise LapError(
                f"The stream '{name}' is {stored} wide, but {stream['model']}, which is named as "
                f"its encoder, makes {expected}. Import it again with the right encoder, or with "
                "none."
            )
        return vectors

    return PictureScorer if name == "visual" else CaptionScorer, embed


def embed_captions(
    root: Path, videos: Sequence[Video], encoder_name: str | None, progress: Progress = SILENT
) -> None:
    """Give these records their `text` stream. A file is named by its inputs, and made once."""
    captioned = [v for v in videos if v.captions and "rows" not in v.streams.get("text", {})]
    if not captioned:
        return
    encoder = open_sentence_encoder(encoder_name, progress)
    checkpoint = encoder.checkpoint
    for video in captioned:
        assert video.captions
        file = f"{video.captions['file'].removesuffix('.json')}-{checkpoint.revision}.npy"
        stream = Stream(
            file=file, model=checkpoint.name, revision=checkpoint.revision, preprocessing="captions"
        )
        video.streams = video.streams | {"text": stream}
    missing = [video for video in captioned if not is_whole(root / video.streams["text"]["file"])]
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
            with atomic(root / video.streams["text"]["file"]) as partial:
                partial.write_bytes(as_npy(encoder.embed_sentences(each)))
        progress.advance(len(group))


def _same_weights(stream: Stream, checkpoint: Checkpoint) -> Checkpoint:
    if stream["revision"] not in ("", checkpoint.revision):  # imported streams have none
        raise LapError(
            f"The dataset was embedded by {stream['model']} (weights {stream['revision']}), but "
            f"this is {checkpoint.name} (weights {checkpoint.revision}). Use that model, or add "
            "the footage as a new dataset."
        )
    return checkpoint
