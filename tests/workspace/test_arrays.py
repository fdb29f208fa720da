import numpy as np
import pytest

from lap_core.workspace.arrays import is_whole, map_rows

ROWS = np.arange(12, dtype=np.float16).reshape(4, 3)


@pytest.mark.parametrize("rows", [ROWS, ROWS.T, ROWS[:0], ROWS.astype(">f4"), ROWS[0]])
def test_a_mapped_array_is_what_numpy_saved(rows, tmp_path):
    np.save(tmp_path / "rows.npy", rows)

    np.testing.assert_array_equal(map_rows(tmp_path / "rows.npy"), rows, strict=True)


@pytest.mark.parametrize("length", [0, 5, 40, 128, -1])
def test_a_file_that_is_cut_off_is_not_whole(length, tmp_path):
    np.save(path := tmp_path / "rows.npy", ROWS)
    path.write_bytes(path.read_bytes()[:length])

    assert not is_whole(path)


def test_python_objects_are_never_read(tmp_path):
    np.save(tmp_path / "rows.npy", np.array([{}, {}]))

    assert not is_whole(tmp_path / "rows.npy")
