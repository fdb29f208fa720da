import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from lap_core.evaluation.diagnosis import diagnose
from lap_core.evaluation.metrics import VideoWithTruth, compute_metrics, stretches_of
from lap_core.evaluation.ranking import Ranking
from lap_core.timeline import Spans, Timeline


@st.composite
def videos(draw):
    clock = Spans.at_rate(frames := draw(st.integers(1, 70)), 25)
    levels = st.sampled_from([0, 0.2, 0.5, 0.7, 1.0])  # few, so that ties are common
    scores = Timeline(clock.snippets(), np.array([draw(levels) for _ in range(0, frames, 16)]))
    events = draw(st.lists(st.tuples(st.integers(0, frames - 1), st.integers(1, 40)), max_size=2))
    truth = Timeline.from_intervals(clock, [(start, start + size) for start, size in events])
    categories = [draw(st.sampled_from(["Fire", "Fall"]))] if events else []
    return VideoWithTruth(scores, bool(events), truth, categories)


def frames_of(videos):
    def expand(timelines):
        return np.concatenate([[], *(np.repeat(t.values, t.spans.lengths) for t in timelines)])

    return expand(video.truth for video in videos), expand(video.scores for video in videos)


def defined(metric, labels, scores):
    return metric(labels, scores) if len(set(labels)) == 2 else None


def false_alarms(labels, scores):
    return (scores[labels == 0] > 0.5).mean() if 0 in labels else None


@given(st.lists(videos(), min_size=1, max_size=5))
def test_every_figure_equals_scikit_learn_on_frames(videos):
    everything, abnormal = frames_of(videos), frames_of([v for v in videos if v.is_abnormal])
    within = [defined(roc_auc_score, *frames_of([video])) for video in videos]
    within = [auc for auc in within if auc is not None]
    peaks = [video.scores.values.max() for video in videos]
    expected = {
        "auc": defined(roc_auc_score, *everything),
        "ap": defined(average_precision_score, *everything),
        "auc_abn": defined(roc_auc_score, *abnormal),
        "far": false_alarms(*everything),
        "far_abn": false_alarms(*abnormal),
        "auc_per_video": np.mean(within) if within else None,
        "video_auc": defined(roc_auc_score, [video.is_abnormal for video in videos], peaks),
    }
    metrics = compute_metrics(videos, resamples=3)

    assert {name: getattr(metrics, name) for name in expected} == pytest.approx(expected)
    assert set(metrics.undefined) == {name for name in expected if expected[name] is None}
    assert set(metrics.per_class) == {name for video in videos for name in video.categories}
    for name, auc in metrics.per_class.items():
        members = [video for video in videos if video.categories in ([], [name])]
        assert auc == pytest.approx(defined(roc_auc_score, *frames_of(members)))


def test_videos_without_event_times_count_only_as_whole_videos():
    clock = Spans.at_rate(10, 25)
    normal = VideoWithTruth(
        Timeline(clock, np.array([0.1])), False, Timeline.from_intervals(clock, [])
    )
    untimed = VideoWithTruth(Timeline(clock, np.array([0.9])), True, None, ["Fire"])
    metrics = compute_metrics([normal, normal, untimed])

    assert (metrics.auc, metrics.video_auc, metrics.videos_without_times) == (None, 1, 1)
    assert "event times" in metrics.undefined["auc"]
    assert metrics.intervals["video_auc"] == (1, 1)


@given(st.lists(st.tuples(videos(), st.integers(0, 3)), min_size=1, max_size=4))
def test_a_weight_counts_as_that_many_copies_of_a_video(weighted):
    videos, copies = zip(*weighted, strict=True)
    counts = Ranking(*stretches_of(videos).with_truth()).counts(np.array(copies))
    frames = frames_of([video for video, count in weighted for _ in range(count)])

    assert counts.auc() == pytest.approx(defined(roc_auc_score, *frames))
    assert counts.average_precision() == pytest.approx(defined(average_precision_score, *frames))


@given(st.lists(videos(), min_size=1, max_size=5))
def test_mistakes_are_the_peaks_of_each_event_and_of_each_videos_normal_frames(videos):
    misses, alarms = [], []
    for number, video in enumerate(videos):
        labels, scores = frames_of([video])
        events = np.flatnonzero(np.diff(labels, prepend=0, append=0)).reshape(-1, 2)
        misses += [(scores[a:b].max(), number, a + scores[a:b].argmax()) for a, b in events]
        if not labels.all():
            normal = np.where(labels, -1, scores)
            alarms.append((normal.max(), number, normal.argmax()))
    found = diagnose(videos, range(len(videos)))

    assert [(m.score, m.video_id, m.frame) for m in found.misses] == sorted(misses)
    assert [(m.score, m.video_id, m.frame) for m in found.false_alarms] == sorted(alarms)[::-1]
    assert all(m.time_s == pytest.approx(m.frame / 25) for m in found.misses)
