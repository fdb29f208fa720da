"""Matches a dictionary against a stream, through the encoder that made the stream."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.encoders.sentences import open_sentence_encoder
from lap_core.errors import LapError
from lap_core.ingest.streams import encoder_of, find_checkpoint
from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.matchers import CaptionMatcher, Embed, Matcher, PictureMatcher
from lap_core.timeline import Array
from lap_core.workspace.arrays import is_whole
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import stored_rows


def picture_matcher(
    encoder: ImageTextEncoder,
    dictionary: Dictionary,
    progress: Progress = SILENT,
    normal: Array | None = None,
) -> PictureMatcher:
    return PictureMatcher(
        dictionary, lambda texts: encoder.embed_sentences(texts, progress), normal
    )


def matcher_for(
    root: Path,
    video: Video,
    name: str,
    dictionary: Dictionary,
    normal: Array | None = None,
    progress: Progress = SILENT,
) -> Matcher:
    """The scorer for every video whose stream `name` was made like this video's."""
    kind, embed = _matcher(root, video, name, progress)
    return kind(dictionary, embed, normal)


def sentence_vector(
    root: Path, videos: Sequence[Video], name: str, text: str, progress: Progress
) -> Array:
    """One sentence as `matcher_for` would embed it, without the hundreds that a score needs."""
    readable = (video for video in videos if is_whole(root / video.streams[name].file))
    _, embed = _matcher(root, next(readable, videos[0]), name, progress)
    return np.asarray(embed([text])[0])


def _matcher(
    root: Path, video: Video, name: str, progress: Progress
) -> tuple[type[Matcher], Embed]:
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
                f"The stream '{name}' is {stored} wide, but {stream.model}, which is named as "
                f"its encoder, makes {expected}. Import it again with the right encoder, or with "
                "none."
            )
        return vectors

    return PictureMatcher if name == "visual" else CaptionMatcher, embed
