import io
import os
from types import SimpleNamespace

import numpy as np
from PIL import Image

from lap_core.media.playback import FragmentCache, Player
from tests.footage import clip, decode_fragment, number_of, scan


def test_playing_on_needs_no_seek_and_a_jump_needs_one(tmp_path):
    footage, index, _ = scan(clip(tmp_path / "a.mp4", frames=110))
    seeks, read = [], footage.read
    footage.read = lambda index, start: seeks.append(start) or read(index, start)
    player = Player(footage, index)
    firsts = [decode_fragment(player.fragment(number))[0][0] for number in (2, 3, 4, 0)]

    assert (firsts, seeks) == ([50, 75, 100, 0], [50, 0])
    assert number_of(np.asarray(Image.open(io.BytesIO(player.still(61))))) == 61


def test_the_cache_keeps_to_its_cap_and_drops_the_least_recently_used(tmp_path):
    made = []
    player = SimpleNamespace(fragment=lambda number: made.append(number) or bytes([number]) * 100)
    cache = FragmentCache(tmp_path, max_bytes=350)
    for number in range(3):
        cache.fetch("key", player, number)
        os.utime(tmp_path / f"key-{number}.mp4", (number, number))

    assert cache.fetch("key", player, 0) == bytes(100)
    cache.fetch("key", player, 3)

    assert made == [0, 1, 2, 3]
    assert {path.stem for path in tmp_path.iterdir()} == {"key-0", "key-2", "key-3"}
