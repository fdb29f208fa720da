"""Benchmark lists as people save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.datasets.benchmarks import read_benchmark
from lap_core.datasets.benchmarks.lists import read_list
from lap_core.errors import LapError

CLEAN = "Abuse028_x264.mp4  Abuse  165  1240  -1  -1\nNormal_003.mp4  Normal  -1  -1  -1  -1\n"
LIST = "Temporal_Anomaly_Annotation.txt"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("lists") / "list.txt"


@pytest.fixture
def read(tmp_path):
    def read(text, name=LIST, encoding="utf-8"):
        for old in tmp_path.glob("[Tt]*"):
            old.unlink()
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_benchmark("ucf-crime", tmp_path)

    for video in ("Abuse028_x264.mp4", "Normal_003.mp4", "Abuse001_x264.mp4"):
        (tmp_path / video).touch()
    return read


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace("  ", separator) for separator in ("\t", ";", ",", " , ", "\xa0")),
        CLEAN.replace("  ", ";").replace("165", "165,0").replace("\n", ";;\n;;;\n"),
        '"' + CLEAN.replace("  ", '","').replace("\n", '"\n"')[:-1],
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n  "),
        CLEAN.lower(),
        CLEAN.upper(),
        CLEAN.replace(".mp4", ""),
        CLEAN.replace("Abuse028", "C:\\My Videos, 2018\\Abuse\\Abuse028"),
        f"# from the authors\n{CLEAN}{CLEAN}",
    ],
)
def test_lists_as_people_save_them_read_like_the_clean_one(read, text):
    clean = read(CLEAN)

    assert [entry.annotation.split for entry in clean.entries] == ["train", "test", "test"]
    assert read(text) == clean


def test_encoding_and_the_case_of_the_file_name_do_not_matter(read):
    assert read(CLEAN, LIST.upper(), "utf-16") == read(CLEAN)


def test_a_title_and_a_header_are_passed_over_with_a_note(read):
    listing = read(f"UCF-Crime test videos, 2018\n\nvideo class start end start end\n{CLEAN}")

    assert listing.entries == read(CLEAN).entries
    assert listing.notes == [f"Read as a heading, since it names no video: {LIST}, line 1, 3."]


def test_a_listed_video_without_files_is_named(read):
    assert "such as Arson007" in read(f"{CLEAN}Arson007 Arson 1 2").notes[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Arson007 Arson 1,275 1,360", "'1,275' must be a whole number with no separators"),
        ("Arson007;Arson;1.275;1.360", "'1.275' must be a whole number"),
        ("Arson007 Arson 5", "an event has a start but no end"),
        ("Arson007 Arson 9 5", "an event ends before it starts"),
        ("Arson007;Arson;5;;;9", "'' must be a whole number"),
        ("Arson007,Arson,#DIV/0!,9", "'#DIV/0!' must be a whole number"),
        ("Arson", "'Arson' names no video"),
        (";Arson;5;9", "'' names no video"),
        ("Abuse028_x264 Abuse 1300 1400", "'Abuse028_x264' is also in .*line 1"),
    ],
)
def test_what_is_ambiguous_stops_with_file_line_and_cause(read, line, message):
    with pytest.raises(LapError, match=f"{LIST}, line 3: {message}"):
        read(CLEAN + line)


@pytest.mark.parametrize("text", ["", "<html>Not found</html>"])
def test_an_empty_list_does_not_send_every_video_to_training(read, text):
    with pytest.raises(LapError, match=f"{LIST} lists no video"):
        read(text)


def test_one_video_cannot_be_listed_for_both_splits(read, tmp_path):
    (tmp_path / "Anomaly_Train.txt").write_text("Abuse/Abuse028_x264.mp4")

    with pytest.raises(LapError, match=r"line 1: .* also in .*Anomaly_Train.txt, line 1"):
        read(CLEAN)


names = st.sampled_from(["007", "01_0014", "1e5", "v=S-7r__#1_label_B4-0-0", "A.Film.2001__#0"])


@given(
    st.lists(st.tuples(names, st.lists(st.integers(-1, 10**7))), min_size=1),
    st.sampled_from([" ", "\t", ",", "; "]),
    st.sampled_from(["{}", "a b/{}.mp4", "D:\\x\\{}.AVI", '"frames/{}.mp4/"']),
)
def test_no_written_line_is_lost_or_changed(path, rows, separator, form):
    lines = (separator.join([form.format(name), *map(str, numbers)]) for name, numbers in rows)
    path.write_text("\n".join(lines))

    assert [(line.name, line.numbers()) for line in read_list(path, [])] == rows


@given(st.text('a1-.,;"\\/\t '))
def test_any_line_is_read_or_refused(path, text):
    path.write_text(f"007\nx{text}y")
    try:
        is_accounted_for = len([line.numbers() for line in read_list(path, [])]) == 2
    except LapError as error:
        is_accounted_for = "list.txt, line 2: " in str(error)

    assert is_accounted_for
