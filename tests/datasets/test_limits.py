"""A file past a limit is refused quickly, by a process that has little memory and time."""

import json

import pytest

from lap_core import add
from tests.support import under_caps

READERS = """
from lap_core import load_dictionary
from lap_core.datasets.benchmarks.lists import read_list
from lap_core.datasets.held_values import read_captions
from lap_core.datasets.labels_file import read_labels
readers = {".csv": read_labels, ".json": read_captions, ".list": lambda p: list(read_list(p, []))}
"""
READ = READERS, "readers.get(path.suffix, load_dictionary)(path)"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "limit"), [("a.csv", 20), ("a.json", 100), ("a.list", 2), ("a.yaml", 2)]
)
def test_a_huge_file_is_refused_unread(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(10**10)  # sparse, so it takes no room

    assert f"{name} is over {limit} MB" in under_caps(*READ, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("laughs.yaml", lambda: f"{LAUGHS}? *a60\n: x", "limit of 20,000 values"),
        ("long.yaml", lambda: f"- &a {'x ' * 10**5}\n" + "- *a\n" * 10**4, "20,000 values"),
        ("endless.yaml", lambda: "&a [*a]", "20,000 values"),
        ("many.yaml", lambda: "- a\n" * 499_000, "20,000 values"),
        ("deep.yaml", lambda: "[" * 10**6, "limit of 20 levels"),
        ("many.txt", lambda: "\n".join(map(str, range(250_000))), "the limit is 2,000"),
        ("long.txt", lambda: '"' + "x" * 1_999_000, "the limit is 300"),
        ("deep.json", lambda: "[" * 10**6, "nested too deeply"),
        ("rows.csv", lambda: "video,label\n" + "a,0\n" * 4_000_000, "limit of 200,000 rows"),
        ("wide.csv", lambda: "a," * 9_000_000, "1,000 columns"),
        ("quote.csv", lambda: 'video,label\n"' + "a,0\n" * 4_000_000, "Close every quote"),
    ],
)
def test_a_file_that_holds_too_much_is_refused(tmp_path, name, write, message):
    (tmp_path / name).write_text(write())

    assert message in under_caps(*READ, tmp_path / name)


def test_a_video_without_footage_cannot_claim_any_length(workspace, tmp_path):
    (tmp_path / "d/captions").mkdir(parents=True)
    (tmp_path / "d/captions/a.json").write_text(json.dumps({10**11: "Smoke"}))
    (tmp_path / "d/labels.csv").write_text(f"video,label,frames\na,0,\nb,0,{10**11}\nc,0,99")
    report = add(workspace, [tmp_path / "d"], "site")

    assert [video.name for video in report.videos] == ["c"]
    assert ["limit without footage is 20,000,000" in each for each in report.problems] == [True] * 2
