"""Serves a stored video's frames, thumbnails and converted pieces."""

import io
from functools import lru_cache
from pathlib import Path

from PIL import Image

from lap_core.errors import LapError
from lap_core.media.footage import open_footage
from lap_core.media.index import FrameIndex
from lap_core.media.pictures import Geometry
from lap_core.media.playback import FragmentCache, Player
from lap_core.media.thumbnails import SheetLayout
from lap_core.timeline import SNIPPET_FRAMES
from lap_core.workspace import Workspace
from lap_core.workspace.records import Video
from lap_core.workspace.sources import source_of
from lap_core.workspace.timelines import THUMBNAILS_FILE, content_folder, load_index

PLAYBACK_CACHE_BYTES = 1_000_000_000

_cached_index = lru_cache(maxsize=8)(load_index)


def frame_index(workspace: Workspace, video: Video) -> FrameIndex:
    return _cached_index(workspace.root, video.content_key)


def fragment(workspace: Workspace, video: Video, number: int) -> bytes:
    player = _player_of(workspace, video)
    if number >= player.fragment_count:
        raise LapError(f"'{video.name}' has only {player.fragment_count} pieces.")
    cache = FragmentCache(workspace.root / "playback", PLAYBACK_CACHE_BYTES)
    return cache.fetch(video.content_key, player, number)


def still(workspace: Workspace, video: Video, frame: int) -> bytes:
    return _player_of(workspace, video).still(min(frame, video.frames - 1))


def thumbnail_sheet(workspace: Workspace, video: Video) -> Path:
    return content_folder(workspace.root, video.content_key) / THUMBNAILS_FILE


def sheet_layout(workspace: Workspace, video: Video) -> SheetLayout:
    info = frame_index(workspace, video).info
    return SheetLayout.of(Geometry(info.width, info.height), -(-video.frames // SNIPPET_FRAMES))


def thumbnail(workspace: Workspace, video: Video, frame: int) -> bytes:
    """The stored thumbnail nearest to a frame, which needs no footage."""
    box = sheet_layout(workspace, video).box(min(frame, video.frames - 1) // SNIPPET_FRAMES)
    file = io.BytesIO()
    with Image.open(thumbnail_sheet(workspace, video)) as sheet:
        sheet.crop(box).save(file, "JPEG", quality=90)
    return file.getvalue()


def _player_of(workspace: Workspace, video: Video) -> Player:
    return _player(source_of(workspace.root, video), video.fps, frame_index(workspace, video))


@lru_cache(maxsize=3)  # each holds an open decoder
def _player(source: Path, fps: float | None, index: FrameIndex) -> Player:
    return Player(open_footage(source, fps), index)
