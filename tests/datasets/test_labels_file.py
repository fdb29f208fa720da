import csv
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.datasets.annotation import categories, parse_label
from lap_core.datasets.folder import find_videos
from lap_core.datasets.labels_file import merge_rows, parse_seconds, parse_start_time, read_labels
from lap_core.errors import LapError

CLEAN = "video,label,split,start_s,end_s\n007,Fire,test,1.5,62\n01_0014,normal,train,,\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("labels") / "labels.csv"


def read(path, text):
    path.write_bytes(text.encode())
    return [(row.video, row.annotation) for row in read_labels(path)]


def test_a_clean_file(path):
    (first, fire), (second, normal) = read(path, CLEAN)

    assert (first, fire.label, fire.split) == ("007", "Fire", "test")
    assert fire.events == [{"start": 1.5, "end": 62, "unit": "s", "label": "Fire"}]
    assert (second, normal.label, normal.events) == ("01_0014", "normal", [])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("video,label", "Video,LABEL").replace("start_s", "Start (s)"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        f"Labels of March, by camera\n\n{CLEAN}",
        f"sep=;\n{CLEAN.replace(',', ';')}",
        CLEAN.replace("normal", "Normal").replace("train", "Training"),
        CLEAN.replace("normal", "0").replace(",,", ",-1,-1"),
        CLEAN.replace("1.5,62", "0:01.5,01:02"),
        CLEAN.replace(",,", ""),
        CLEAN.replace("1.5,62", "1.5E+00,6.2e1"),
        CLEAN.replace("\n01", f"\n\ufeff{CLEAN.split()[0]}\n01"),
        CLEAN.replace("normal", "Normal_Videos"),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(path, text):
    assert read(path, text) == read(path, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,Fire", "no header line"),
        ("video,label,label\n", "line 1: .*twice"),
        ("video,label,start,end\n", "line 1: .*no unit"),
        ("video,label\n,Fire", "line 2: .*names no video"),
        ("video,label\na,Fire,Smoke", "line 2: .*more cells"),
        ('video,label\n"a,Fire\nb,normal\n', "several lines"),
        ("video,label,split\na,Fire,val", "line 2: split is 'val'"),
        ("video,label,start_frame,end_frame\na,Fire,5,", "line 2: .*needs a start"),
        ("video,label,start_frame,end_frame\na,Fire,5,1.250", "line 2: .*no separators"),
        ("video;label;start_s;end_s\na;Fire;5;1,250", "line 2: .*thousands"),
        ("video,label,start_s,end_s\na,normal,5,9", "line 2: .*no category"),
        ("video,label,start_time\na,Fire,01/02/2026 08:00", "line 2: .*year first"),
        ("video,label,fps\na,Fire,29970", "line 2: fps is '29970'"),
        ("video,label,fps\na,Fire,25\nvideo,label,frames\n", "line 3: a second header differs"),
        (f"video,label,start_s,end_s\na,Fire,1,{'9' * 400}:00", "line 2: end_s is"),
        ("video,label\na,None", "line 2: .*normal or unlabelled"),
        ("video,label\na,normal+Fire", "line 2: .*both normal and 'Fire'"),
    ],
)
def test_what_is_ambiguous_stops_with_file_line_and_cause(path, text, message):
    with pytest.raises(LapError, match=f"labels.csv.*{message}"):
        read(path, text)


def test_rows_of_one_video_add_up_but_may_not_disagree(path):
    header = "video,label,split,start_frame,end_frame\n"
    path.write_text(f"{header}a,Fire,test,1,2\na,Fall,,5,9\na,fire,test,11,12\na,Fall,train,,")
    rows = read_labels(path)
    merged = merge_rows(rows[:3], path)

    assert (merged.label, merged.split) == ("Fire+Fall", "test")
    assert [event["start"] for event in merged.events] == [1, 5, 11]
    with pytest.raises(LapError, match=r"line 5.*'train' here and 'test' above"):
        merge_rows(rows, path)


def test_a_spreadsheets_unicode_text_reads_like_the_clean_file(path):
    clean = read(path, CLEAN)
    path.write_text(CLEAN.replace(",", "\t"), "utf-16", newline="\r\n")

    assert [(row.video, row.annotation) for row in read_labels(path)] == clean


def test_a_date_with_dots_has_the_day_first(path):
    [(_, said)] = read(path, "video;label;start_time\na;0;02.03.2026 8:15")

    assert said.start_time == "2026-03-02T08:15:00"


def listed(folder, labels, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "labels.csv").write_text(labels)
    listing = find_videos([folder])
    return listing, {entry.path: entry.annotation.label for entry in listing.entries}


def test_names_are_found_as_people_write_them(tmp_path):
    rows = "video,label\n007,1\n7.MP4,0\nD:\\cctv\\day\\01_0014.avi,Normal\n GATE ,Fire\n"
    listing, labels = listed(tmp_path, rows, "007.mp4", "7.mp4", "day/01_0014.avi", "gate.mkv")

    assert not listing.problems
    assert labels == {
        "007.mp4": "abnormal",
        "7.mp4": "normal",
        "day/01_0014.avi": "normal",
        "gate.mkv": "Fire",
    }


def test_a_file_name_may_hold_a_no_break_space(tmp_path):
    _, labels = listed(tmp_path, "video,label\ngate\xa02,Fire\n", "gate\xa02.mp4")

    assert labels == {"gate\xa02.mp4": "Fire"}


def test_a_name_that_lost_its_zeros_makes_no_second_video(tmp_path):
    listing, labels = listed(tmp_path, "video,label,frames\n7,Fire,40\n", "007.mp4")

    assert labels == {"007.mp4": None}
    assert ["line 2" in each and "leading zeros" in each for each in listing.problems] == [True]


def test_the_split_tells_namesakes_apart(tmp_path):
    files = "training_videos/01.avi", "testing_videos/01.avi"
    _, labels = listed(tmp_path, "video,label,split\n01,0,train\n01,Fire,test\n", *files)

    assert labels == dict(zip(files, ["normal", "Fire"], strict=True))
    with pytest.raises(LapError, match=r"line 2: '01' could be .* Write its path"):
        listed(tmp_path, "video,label\n01,Fire\n")


def test_a_misspelt_column_is_reported(tmp_path):
    listing, _ = listed(tmp_path, "video,label,spilt,note,\na,0,test,,\n", "a.mp4")

    assert listing.notes == ["These columns of labels.csv are not read: spilt."]


names = st.text("0a1_é ,;\"'#.", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(names, st.integers(0, 10**7))), st.sampled_from(",;\t"))
def test_no_written_row_is_lost_or_changed(path, rows, delimiter):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["start_frame", "video", "end_frame", "label"])
        writer.writerows([start, name, start + 1, "Fire"] for name, start in rows)

    assert [(row.video, row.annotation.events[0]["start"]) for row in read_labels(path)] == rows


@given(st.text('a01,;.:-+"\n\r \x00'))
def test_any_rows_give_labels_or_a_message(path, text):
    try:
        is_clear = all(video for video, _ in read(path, f"video,label,start_s,end_s,fps\n{text}"))
    except LapError as error:
        is_clear = "labels.csv, line " in str(error)

    assert is_clear


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%dT", "%Y-%m-%d ", "%Y/%m/%d ", "%Y.%m.%d ", "%d.%m.%Y "]),
)
def test_a_start_time_reads_back(start, date):
    written = start.strftime(f"{date}%H:%M:%S")

    assert parse_start_time(written) == start.isoformat(timespec="seconds")


@given(
    st.lists(st.sampled_from(["Fire", "Road Accident", "007", "abnormal", "1", "?"])),
    st.sampled_from(["+", " + "]),
)
def test_a_label_keeps_each_category_once_and_in_order(parts, plus):
    label = parse_label(plus.join(parts))
    named = [part for part in dict.fromkeys(parts) if part not in {"abnormal", "1", "?"}]

    assert categories(label) == named
    assert (label is None) == (set(parts) <= {"?"})
    assert parse_label(label or "") == label


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 599))
def test_clock_times_become_seconds(hours, minutes, tenths):
    seconds = pytest.approx(3600 * hours + 60 * minutes + tenths / 10)

    assert parse_seconds(f"{hours}:{minutes:02}:{tenths / 10:04.1f}") == seconds
    assert parse_seconds(f"{60 * hours + minutes}:{tenths / 10:04.1f}") == seconds
