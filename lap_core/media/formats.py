"""Which files count as footage. Free of decoder imports, so that listing a folder is instant."""

import re
from pathlib import Path

VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".gif", ".h264", ".h265",
    ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
    ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m",
})  # fmt: skip
IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
DEMUXERS = (
    "asf", "avi", "dhav", "dv", "flv", "gif", "h264", "hevc", "ivf", "jpeg_pipe", "m4v", "matroska",
    "mjpeg", "mov", "mpeg", "mpegts", "mpegvideo", "mxf", "nut", "ogg", "yuv4mpegpipe",
)  # fmt: skip

MAX_FRAMES, MAX_DAYS = 20_000_000, 31


def natural_key(name: str) -> list[str | int]:
    """Sorts `frame_9` before `frame_10`."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", name))]


def numbered_images(folder: Path) -> list[Path]:
    """The frames of a folder of images, in order."""
    images = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not path.name.startswith(".")
        and re.search(r"[0-9]", path.stem)
    )
    return sorted(images, key=lambda path: natural_key(path.name))
