"""Which frames make a sample, and how one window is cut from all of them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lap_core.anticipation.forward_backward.clip import Clip
from lap_core.anticipation.forward_backward.settings import Settings
from lap_core.errors import LapError
from lap_core.timeline import HORIZONS_S, Array, Spans

INPUTS = 8
HORIZONS = len(HORIZONS_S)
DETECTION_GAP_FRAMES = 2
ANTICIPATION_GAP_S = HORIZONS_S[0]
FIRST_FRAME = 2 * DETECTION_GAP_FRAMES  # before it, the inputs cannot show a speed

# A sample's crops, around the current frame t:
RECENT = slice(0, INPUTS)  # t-8 ... t-1, in gaps for detection
PAST = slice(INPUTS, 2 * INPUTS)  # t-8 ... t-1, in gaps for anticipation
NOW = 2 * INPUTS  # t; then, for training only, t+1 ... t+6
OBSERVED, CROPS = NOW + 1, NOW + 1 + HORIZONS


def sample_frames(clock: Spans, now: Array) -> tuple[Array, Array]:
    """Each crop's frame, and whether the video reaches that far. Shapes: (S,) -> 2 × (S, CROPS).

    The first and the last frame stand in for those beyond the video's ends.
    """
    recent = now[:, None] + DETECTION_GAP_FRAMES * np.arange(-INPUTS, 0)
    times = clock.time_of(now)[:, None] + ANTICIPATION_GAP_S * np.arange(-INPUTS, HORIZONS + 1)
    spaced = np.interp(times.round(6), clock.seconds, clock.frames, left=-1)
    frames = np.hstack([recent, np.floor(spaced.round(3)).astype(np.int64)])
    frames[:, NOW] = now
    return frames.clip(0, clock.frame_count - 1), (frames >= 0) & (frames < clock.frame_count)


def cut_crops(
    clip: Clip, frames: Array, boxes: Sequence[Array], settings: Settings
) -> Iterator[Array]:
    """For each row of `frames`, which rise from row to row, the crops around its boxes.

    Shapes: (S, K), S × (objects, 4) -> S × uint8 (objects, K, size, size, 3). One pass over the
    video, which holds only the frames between a row's first and last.
    """
    wanted = np.zeros(clip.clock.frame_count, bool)
    wanted[frames] = True
    source = enumerate(clip.pictures())
    held: dict[int, Array] = {}
    for row, row_boxes in zip(frames, boxes, strict=True):
        first, last = row.min(), row.max()
        held = {number: picture for number, picture in held.items() if number >= first}
        while last not in held:
            number, picture = next(source, (None, None))
            if number is None or picture is None:
                raise LapError(
                    f"A video ended before frame {last}, but had {clip.clock.frame_count} frames "
                    "when it was added. Add it again."
                )
            if wanted[number]:
                held[number] = _shrink(picture, settings)
        pictures = [held[number] for number in row]
        yield np.stack([_cut(pictures, box, settings) for box in row_boxes])


def _shrink(picture: Array, settings: Settings) -> Array:
    """Drop the detail that no crop can show."""
    scale = settings.crop_size / (settings.window_share * min(picture.shape[:2]))
    if scale >= 1:
        return picture
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _cut(pictures: list[Array], box: Array, settings: Settings) -> Array:
    """One square window, centred on the box. Shapes: K × (H, W, 3) -> (K, size, size, 3)."""
    height, width = pictures[0].shape[:2]
    corners = box.reshape(2, 2) * (width, height)
    side = round(max(settings.window_share * min(height, width), np.ptp(corners, axis=0).max(), 1))
    # A window on whole pixels is copied, not blurred by interpolation.
    centre = (corners.mean(axis=0) - side / 2).round() + (side - 1) / 2
    size = settings.crop_size, settings.crop_size
    how = cv2.INTER_AREA if side > settings.crop_size else cv2.INTER_LINEAR
    windows = (cv2.getRectSubPix(picture, (side, side), centre.tolist()) for picture in pictures)
    return np.stack([cv2.resize(window, size, interpolation=how) for window in windows])
