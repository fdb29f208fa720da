"""Captions and scores in JSON, as people and their scripts save them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core import LapError, Spans
from lap_core.datasets.held_values import read_captions, read_scores
from lap_core.datasets.numbers import parse_decimal, parse_whole_number

CLOCK = Spans.at_rate(100, 25)
frames = st.integers(0, 99)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("held") / "a.JSON"


@given(
    st.dictionaries(frames, st.text('aé火"\\{,'), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["{}", "{:06}", " {} "]),
)
def test_no_caption_is_lost_or_changed(path, captions, encoding, key):
    document = {key.format(frame): f" {text}\n" for frame, text in captions.items()}
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding, newline="\r\n")

    assert list(read_captions(path).items()) == sorted(captions.items())


@given(
    st.dictionaries(frames, st.integers(0, 10**6).map(lambda n: n / 10**6), min_size=1),
    st.sampled_from([float, str, lambda score: str(score).replace(".", ",")]),
)
def test_no_score_is_lost_or_changed(path, scores, written):
    path.write_text(json.dumps({frame: written(score) for frame, score in scores.items()}))
    found = read_scores(path, CLOCK)

    assert {frame: found.values[found.spans.index_of(frame)] for frame in scores} == scores


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"0": 1,\n"16": 0,\n}', "line [23]: .*must be JSON"),
        ('{"0": 1, "0": 0}', "the key '0' more than once"),
        ('{"16": 1, "016": 0}', "frame 16 more than once"),
        ('{"0.5": 1}', "the key '0.5'"),
        ('{"0": "1,250"}', "frame 0 is '1,250', not a number"),
        ('{"0": NaN}', "frame 0 is nan"),
        pytest.param(f'{{"0": {"9" * 5000}}}', "frame 0 is inf", id="huge"),
        ("[0.5]", "not a list"),
        ("{}", "no entries"),
    ],
)
def test_what_is_ambiguous_stops_with_file_place_and_cause(path, text, message):
    path.write_text(text)

    with pytest.raises(LapError, match=f"a.JSON.*{message}"):
        read_scores(path, CLOCK)


@given(st.integers(1000, 999_999))
def test_a_thousands_separator_is_never_taken_for_a_decimal_one(number):
    assert parse_whole_number(f"{number},0") == parse_decimal(f"{number},00") == number
    for parse in (parse_whole_number, parse_decimal):
        with pytest.raises(ValueError, match="separat"):
            parse(f"{number:,}")
