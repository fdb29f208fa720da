import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.errors import LapError
from lap_core.files import atomic, decode_text, read_text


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


@given(
    st.lists(st.text("aé€火🔥 ,")),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_marked_text_reads_the_same_in_any_encoding(lines, encoding, line_end):
    data = ("\ufeff" + line_end.join(lines)).encode(encoding)

    assert decode_text(data, "a") == "\n".join(lines)


def test_what_looks_the_same_reads_the_same():
    assert decode_text("e\u0301\xa0a\u200b\n\ufeffb".encode(), "a") == "é a\nb"


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("a\ncafé".encode("cp1252"), 2),
        ("a\nb".encode("utf-16-le"), 1),
        (b"\xef\xbb\xbf\n\n\xff", 3),
    ],
)
def test_another_encoding_is_never_guessed(data, line):
    with pytest.raises(LapError, match=rf"a.csv, line {line}: .* as UTF-8"):
        decode_text(data, "a.csv")


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(LapError, match=r"Cannot read .*a.csv: No such file"):
        read_text(tmp_path / "a.csv")
