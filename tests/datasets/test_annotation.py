import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core import LapError
from lap_core.datasets.annotation import anomaly_label, parse_label, standing_confirmations


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("normal.", "normal"),
        (" “Normal”! ", "normal"),
        ("Abnormal,", "abnormal"),
        ("Fire. + Smoke.", "Fire+Smoke"),
        ("Formal", "Formal"),
        ("Paranormal", "Paranormal"),
        ("...", None),
    ],
)
def test_punctuation_around_a_label_means_nothing(typed, label):
    assert parse_label(typed) == label


@pytest.mark.parametrize("typed", ["normal?", "nromal", "Normall", "not normal", "OK", "none"])
def test_what_may_mean_normal_never_becomes_a_category(typed):
    with pytest.raises(LapError, match="may mean normal"):
        parse_label(typed)


@pytest.mark.parametrize("category", ["Anomaly", "No", "Unknown", "OK", ""])
def test_a_confirmation_is_abnormal_whatever_its_prompts_category_is_called(category):
    assert anomaly_label(category) == "abnormal"


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.integers(1, 9), st.sampled_from(["normal", "Fire", "Fall"]))
    )
)
def test_a_confirmation_stands_where_it_is_the_latest_mark(drawn):
    def by_frame(marks):
        return {f: m["label"] for m in marks for f in range(m["start_frame"], m["end_frame"])}

    marks = [{"start_frame": s, "end_frame": s + n, "label": label} for s, n, label in drawn]
    confirmed = {frame: label for frame, label in by_frame(marks).items() if label != "normal"}

    assert by_frame(standing_confirmations(marks)) == confirmed
