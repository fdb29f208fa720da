"""Says what a large fast pass will cost, from a short trial, and refuses one that cannot fit."""

import os
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.datasets.entries import Entry
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.errors import LapError, UnreadableVideoError
from lap_core.ingest.analyser import Analyser
from lap_core.media.formats import numbered_images
from lap_core.progress import Progress
from lap_core.timeline import SKIM_GAP_S, SNIPPET_FRAMES
from lap_core.wording import about

if TYPE_CHECKING:
    from lap_core.media.footage import Footage

_LARGE_BYTES = 200_000_000
_SAMPLED_FILES, _TRIED_FRAMES = 5, 50
_KEYFRAME_FRAMES = 4  # that take as long to decode as one keyframe
_BUSY_PICTURES_PER_S = 1.5
_DECODING_CORES = 16  # that the few videos read at once can keep busy
_WIDEST_ROW_BYTES, _INDEX_BYTES_PER_FRAME, _THUMBNAILS_BYTES = 4_400, 16, 1_000_000


def announce_cost(
    analyser: Analyser, entries: Sequence[Entry], progress: Progress, *, skim: bool, is_local: bool
) -> None:
    """Log the time and room that these entries need, or refuse them if they cannot fit.

    A few files stand for all, in proportion to their bytes. Finished ones cost nothing.
    """
    sizes = np.array([_bytes(entry.footage) for entry in entries])
    if (total := sizes.sum()) < _LARGE_BYTES:
        return
    places = sizes.cumsum().searchsorted(total * (np.arange(_SAMPLED_FILES) + 0.5) / _SAMPLED_FILES)
    sample: dict[Footage, float] = {}  # how many files like it there are
    for place, times in zip(*np.unique(places, return_counts=True), strict=True):
        if footage := _if_new(analyser, entries[place]):
            sample[footage] = total * times / _SAMPLED_FILES / sizes[place]
    if not sample:
        return
    length_s = sum(count * f.expected_frames / f.nominal_fps for f, count in sample.items())
    needed = sum(count * _stored_bytes(footage) for footage, count in sample.items())
    if needed > (free := shutil.disk_usage(analyser.root).free):
        raise LapError(
            f"This footage needs about {needed / 1e9:,.1f} GB in {analyser.root}, where "
            f"{free / 1e9:,.1f} GB are free. Make room, add less of it, or use --workspace."
        )
    cost = f"There is {about(length_s)} of new footage, which needs up to {needed / 1e6:,.0f} MB."
    if is_local:
        quiet_s, busy_s = _seconds(analyser, sample, progress, skim)
        cost += f" Expect {about(quiet_s)} if it is quiet, and {about(busy_s)} if it is busy."
    progress.log(cost)


def _seconds(
    analyser: Analyser, sample: dict[Footage, float], progress: Progress, skim: bool
) -> tuple[float, float]:
    from lap_core.encoders.fast_pass import MAX_REUSED_S, read_seconds
    from lap_core.ingest.skim.choices import REFINED_SHARE
    from lap_core.media.footage import with_times

    embedder = analyser.encoder.pictures(progress)
    picture_s, quiet_s, busy_s = _seconds_per_picture(embedder), 0.0, 0.0
    for footage, count in sample.items():
        began = time.process_time()
        frames = islice(footage.scan(), _TRIED_FRAMES)
        list(read_seconds(footage.geometry, with_times(footage, frames), embedder.backend.size))
        tried = min(_TRIED_FRAMES, footage.expected_frames)
        frame_s = (time.process_time() - began) / tried / min(os.cpu_count() or 1, _DECODING_CORES)
        decoding_s = count * footage.expected_frames * frame_s
        embedding_s = count * footage.expected_frames / footage.nominal_fps * picture_s
        read = 1 / SKIM_GAP_S if skim else 1
        reading_s = (
            decoding_s * read * _KEYFRAME_FRAMES / footage.nominal_fps if skim else decoding_s
        )
        quiet_s += reading_s + embedding_s / MAX_REUSED_S
        embedding_s *= _BUSY_PICTURES_PER_S
        busy_s += reading_s + embedding_s * read + skim * REFINED_SHARE * (decoding_s + embedding_s)
    return quiet_s, busy_s


def _seconds_per_picture(embedder: PictureEmbedder) -> float:
    backend = embedder.backend
    batch = [np.zeros((*backend.size[::-1], 3), np.uint8)] * backend.batch_size
    for _ in range(2):  # the first round warms it up
        began = time.perf_counter()
        wait([embedder.submit(batch) for _ in range(backend.workers)])
    return (time.perf_counter() - began) / (backend.batch_size * backend.workers)


def _if_new(analyser: Analyser, entry: Entry) -> Footage | None:
    from lap_core.media.footage import open_footage

    with suppress(UnreadableVideoError):  # its own turn will report the cause
        if not ((key := analyser.keys_of_known()(entry)) and analyser.stored(key)):
            return open_footage(entry.footage, entry.annotation.fps)
    return None


def _bytes(source: Path) -> int:
    with suppress(OSError):
        if source.is_dir():
            return sum(image.stat().st_size for image in numbered_images(source))
        return source.stat().st_size
    return 0


def _stored_bytes(footage: Footage) -> float:
    snippets = footage.expected_frames / SNIPPET_FRAMES
    seconds = footage.expected_frames / max(1, footage.nominal_fps)
    rows = (
        max(seconds, snippets) * _WIDEST_ROW_BYTES
        + footage.expected_frames * _INDEX_BYTES_PER_FRAME
    )
    return rows + _THUMBNAILS_BYTES * min(1, snippets / 256)
