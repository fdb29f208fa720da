import numpy as np
import pytest
from PIL import Image

from lap_core.errors import UnreadableVideoError
from lap_core.media.content import content_key
from lap_core.media.footage import open_footage
from tests.footage import numbered, scan, shown_at


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        Image.fromarray(numbered(number)).save(tmp_path / f"frame_{number}.png")
    return tmp_path


def test_images_are_read_in_natural_order_at_the_given_rate(folder):
    for other in ("cover.png", "._frame_3.png", "notes_1.txt"):
        (folder / other).write_bytes(b"not a frame")
    footage, index, numbers = scan(folder, fps=4)

    assert numbers == list(range(12))
    assert (index.clock.duration_s, index.info.damage) == (3, None)
    assert shown_at(footage, index, 10) == 10


@pytest.mark.parametrize("kept_bytes", [0, 20, 100])
def test_a_bad_image_repeats_its_neighbour_and_is_named(folder, kept_bytes):
    for bad in (folder / "frame_0.png", folder / "frame_5.png"):
        bad.write_bytes(bad.read_bytes()[:kept_bytes])
    footage, index, numbers = scan(folder)

    assert numbers == [1, 1, 2, 3, 4, 4, 6, 7, 8, 9, 10, 11]
    assert [shown_at(footage, index, frame) for frame in range(12)] == numbers
    assert "2 unreadable images, the first is frame_0.png" in index.info.damage


def test_a_png_with_a_broken_chunk_is_only_a_bad_image(folder):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    Image.fromarray(noise).save(bad := folder / "frame_5.png")
    bad.write_bytes(b"\0\0\0\0".join(bad.read_bytes().rsplit(b"IDAT", 1)))

    assert scan(folder)[2][4:7] == [4, 4, 6]


def test_images_may_differ_in_size_and_orientation(folder):
    Image.fromarray(numbered(3, (321, 243))).save(folder / "frame_3.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(numbered(4))).save(folder / "frame_4.png", exif=exif)

    assert scan(folder)[2] == list(range(12))


def test_a_folder_without_readable_images_is_refused(tmp_path):
    (tmp_path / "1.jpg").write_bytes(b"")

    with pytest.raises(UnreadableVideoError, match="no readable numbered images"):
        open_footage(tmp_path)


def test_the_content_key_follows_content_and_rate(folder):
    before = content_key(folder)
    assert before == content_key(folder) != content_key(folder, fps=10)

    Image.fromarray(numbered(99)).save(folder / "frame_3.png")
    assert content_key(folder) != before
