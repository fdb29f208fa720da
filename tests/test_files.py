import pytest

from lap_core.errors import LapError
from lap_core.files import atomic, decode_text


@pytest.mark.parametrize("write", [lambda path: path.write_text("new"), lambda path: path.mkdir()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, write):
    (path := tmp_path / "a.txt").write_text("old")

    def fail():
        with atomic(path) as partial:
            write(partial)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_text_is_utf8_with_or_without_a_mark():
    assert decode_text("é".encode("utf-8-sig"), "a") == decode_text("é".encode(), "a") == "é"
    assert decode_text("e\u0301".encode(), "a") == "é"
    with pytest.raises(LapError, match=r"a.csv, line 2: .* as UTF-8"):
        decode_text("a\ncafé".encode("cp1252"), "a.csv")
