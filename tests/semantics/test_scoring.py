"""The score from pictures and captions, with an encoder that knows a few concepts exactly."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.semantics.events import Scores
from lap_core.semantics.matchers import CaptionMatcher, PictureMatcher
from lap_core.semantics.naming import Names
from lap_core.semantics.prompt_score import evenly_cut, moved_onto, prompt_rows, prompt_stages
from lap_core.semantics.weights import Weights
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans, Timeline
from tests.concepts import FIGHT, FIRE, PANIC, embed, picture
from tests.support import REPOSITORY

DICTIONARY = Dictionary("three", (FIRE, FIGHT, PANIC))
CALM, BURNING = picture(), picture(fire=0.3)


def scored_by(matcher, embeddings, motion=None):
    spans = evenly_cut(embeddings.spans)
    columns = moved_onto(prompt_rows(matcher, embeddings, motion), embeddings.spans, spans)
    start = CameraState(prompt_stages(matcher), matcher.look_ahead_s)
    rows, _ = start.step(Rows.over(spans, columns), is_last=True)
    names = Names.among(rows.columns)
    return Scores(Timeline(spans, rows["score"]), names, matcher.dictionary.prompts)


def scores(pictures, agitation=0.0, speed=0.0, dictionary=DICTIONARY):
    """Of a picture each second."""
    spans, motion = Spans.per_frame(np.arange(len(pictures) + 1.0)), np.zeros((len(pictures), 36))
    motion[:, 0], motion[:, 8], motion[:, 10] = agitation, speed, agitation
    visual = Timeline(spans, np.array(pictures))
    return scored_by(PictureMatcher(dictionary, embed), visual, Timeline(spans, motion))


def events(*arguments, **options):
    return [(e.category, e.start_s, e.end_s) for e in scores(*arguments, **options).events(0.5)]


@pytest.mark.parametrize("others", [0, 100])
def test_one_sentence_finds_its_event_alone_and_among_many(others):
    prompts = (FIRE, *(Prompt(f"Something else, number {n}") for n in range(others)))
    (event,) = scores([CALM] * 20 + [BURNING] * 20, dictionary=Dictionary("a", prompts)).events(0.5)

    assert (event.prompt, event.end_s) == (FIRE.text, 40)
    assert event.start_s == pytest.approx(20, abs=1)


def test_motion_raises_scores_but_makes_no_event_by_itself():
    calm, violent = (scores([CALM] * 9, agitation).timeline.values for agitation in (0, 1e4))

    assert (calm < violent).all()
    assert violent.max() < 0.5


def test_a_struggle_speaks_for_the_prompts_that_describe_one():
    two, one = ([picture(fire=0.305, fight=0.3, company=company)] * 5 for company in (0.1, 0))

    assert scores(two).peak().category == "Fire"
    assert scores(two, agitation=10).peak().category == "Fighting"
    assert scores(one, agitation=10).peak().category == "Fire"


@pytest.mark.parametrize(
    ("crowd", "speed", "expected"), [(0.1, 20, ["Panic"]), (0.1, 9, []), (0, 20, [])]
)
def test_only_a_crowd_that_suddenly_runs_is_a_panic(crowd, speed, expected):
    pictures = [picture(crowd=crowd, panic=0.1)] * 15
    found = events(pictures, speed=[6] * 10 + [speed] * 3 + [6] * 2)

    assert [category for category, *_ in found] == expected


def test_the_only_thing_that_happens_in_an_hour_is_no_event_for_that():
    passer_by = np.roll(CALM, 1) + 0.5 * CALM

    assert events([CALM] * 3000 + [passer_by] * 3 + [CALM] * 600, agitation=0) == []


@pytest.mark.parametrize("calm_s", [0, 60, 1000, 4000])
def test_a_fire_that_burns_for_ten_minutes_does_not_become_usual(calm_s):
    [(_, start_s, end_s)] = events([CALM] * calm_s + [BURNING] * 600)

    assert (start_s, end_s) == (pytest.approx(calm_s, abs=1), calm_s + 600)


def test_a_view_that_always_fits_a_prompt_falls_quiet_and_still_shows_more():
    glare = picture(fire=0.25)
    first, second = events([glare] * 2000 + [picture(fire=0.35)] * 5 + [glare] * 100)

    assert first[1:] == (0, pytest.approx(1500, abs=2))
    assert second[1:] == pytest.approx((2000, 2005), abs=1)


def test_nights_are_not_measured_against_days():
    night = [picture(fire=0.15, night=0.1)] * 30
    after_a_day = scores([CALM] * 100 + night).timeline.values[-20:]

    assert after_a_day == pytest.approx(scores(night).timeline.values[-20:])


def test_a_normal_sentence_of_ones_own_outweighs_the_everyday_ones():
    lamp = [picture(fire=0.2)] * 5
    said = Dictionary("said", DICTIONARY.prompts, normal=("An ordinary day",))
    before, after = (scores(lamp, dictionary=each).peak().score for each in (DICTIONARY, said))

    assert after < before - 0.05


def test_a_caption_scores_the_same_whether_it_holds_or_is_repeated():
    rng = np.random.default_rng(0)
    dictionary = Dictionary("one", (Prompt("Something is on fire"),))
    scorer = CaptionMatcher(dictionary, lambda texts: rng.normal(size=(len(texts), 8)))
    clock = Spans.at_rate(1600, 30)
    held = Timeline(clock.cut_at([16, 800, 832]), rng.normal(size=(4, 8)))

    scores, repeated = (
        scored_by(scorer, each).timeline for each in (held, held.align(clock.snippets()))
    )

    assert scores.values == pytest.approx(repeated.values)


def test_the_shipped_weights_are_the_fitted_ones():
    figures = json.loads((REPOSITORY / "benchmarks/results/score_fit.json").read_text())["figures"]

    assert {name: figures[f"fitted: {name}"] for name in asdict(Weights())} == asdict(Weights())
