import io

import pytest

from lap_core import LapError
from lap_core.ingest.uploads import store_uploads


@pytest.mark.parametrize(
    "name", ["../../../a.mp4", "..\\..\\a.mp4", "{root}/a.mp4", "C:a.mp4", "..", "", "a\0\n.mp4"]
)
def test_a_name_cannot_leave_its_folder(workspace, tmp_path, name):
    folder = store_uploads(workspace, [(name.format(root=tmp_path), io.BytesIO(b"film"))])
    (stored,) = (f for f in tmp_path.rglob("*") if f.is_file() and f.read_bytes() == b"film")

    assert (stored.parent, stored.read_bytes()) == (folder, b"film")
    assert folder.is_relative_to(workspace.root)


@pytest.mark.parametrize("stem", ["a" * 300, "é" * 200], ids=["ascii", "accented"])
def test_a_long_name_is_shortened_and_stays_a_video(workspace, stem):
    (stored,) = store_uploads(workspace, [(f"{stem}.mp4", io.BytesIO())]).iterdir()

    assert stored.suffix == ".mp4"


def test_two_uploads_of_one_name_do_not_overwrite_each_other(workspace):
    with pytest.raises(LapError, match=r"Two of the files are called 'a\.mp4'"):
        store_uploads(workspace, [("x/a.mp4", io.BytesIO()), ("y/a.mp4", io.BytesIO())])
    assert not list(workspace.root.rglob("*.mp4"))
