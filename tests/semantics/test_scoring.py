import numpy as np
import pytest

from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.semantics.events import Scores
from lap_core.semantics.matchers import CaptionMatcher, PictureMatcher
from lap_core.semantics.prompt_score import prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans, Timeline

SPANS = Spans.at_rate(16 * 40, 25).snippets()


def scored_by(matcher, embeddings, motion=None):
    spans, columns = prompt_rows(matcher, embeddings, motion)
    start = CameraState(prompt_stages(type(matcher)))
    rows, _ = start.step(Rows.over(spans, columns), is_last=True)
    return Scores(Timeline(spans, rows["score"]), rows["reason"], matcher.dictionary.prompts)


def scores(prompts, agitation=0.0):
    """Of a video that looks like the first prompt from snippet 20 on, and normal before."""
    dictionary = Dictionary("a", tuple(Prompt(f"prompt {n}") for n in range(prompts)))
    *vectors, normal, unrelated = np.eye(prompts + 2, dtype=np.float32)

    def embed(texts):
        numbers = (text.partition("prompt ")[2] for text in texts)
        return np.array([vectors[int(number)] if number else normal for number in numbers])

    visual = Timeline(SPANS, unrelated + 0.2 * np.array([normal] * 20 + [vectors[0]] * 20))
    motion = Timeline(SPANS, np.full((40, 1), agitation))
    return scored_by(PictureMatcher(dictionary, embed), visual, motion)


@pytest.mark.parametrize("prompts", [1, 101])
def test_one_sentence_finds_its_event_alone_and_among_many(prompts):
    (event,) = scores(prompts).events(0.5)

    assert (event.prompt, event.end_frame) == ("prompt 0", 640)
    assert event.start_frame == pytest.approx(320, abs=16)


def test_motion_raises_scores_but_outweighs_no_clear_match():
    calm, violent = scores(30).timeline.values, scores(30, agitation=1e4).timeline.values

    assert (violent > calm).all()
    assert 0 <= violent[0] < calm[-1] <= 1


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
