import io

import numpy as np
import pytest
from PIL import Image

from lap_core.media.pictures import Frame, Geometry
from lap_core.media.thumbnails import MAX_THUMBNAILS, SheetLayout, ThumbnailSheet
from tests.footage import number_of, numbered


@pytest.mark.parametrize("count", [1, 17, 256, 257, 512, 513, 1000])
def test_the_sheet_is_bounded_and_its_layout_finds_each_snippet(count):
    geometry = Geometry(1920, 1080)
    sheet, layout = ThumbnailSheet(geometry), SheetLayout.of(geometry, count)
    snippets = (Frame.from_ndarray(numbered(number), "rgb24") for number in range(count))
    frames = [frame for frame in snippets for _ in range(16)][:-12]
    assert list(sheet.watching(frames)) == frames
    image = Image.open(io.BytesIO(sheet.jpeg()))

    assert (layout.width, layout.height) == (160, 90)
    assert image.width * image.height <= MAX_THUMBNAILS * 160 * 90
    assert count / layout.stride > min(count, MAX_THUMBNAILS) / 2
    for snippet in range(count):
        shown = number_of(np.asarray(image.crop(layout.box(snippet))))
        assert shown == snippet - snippet % layout.stride
