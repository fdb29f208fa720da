import numpy as np
import pytest

from lap_core import Dictionary, LapError, Prompt, Workspace, add, list_videos
from lap_core.encoders.vectors import unit
from lap_core.library.curation import Verdict, prompt_health, ranking_moves, suggest_prompts
from lap_core.library.prompt_edits import add_prompt, save_edits
from lap_core.semantics.revisions import Sentence, difference, from_sentences, sentences_of
from lap_core.workspace.dictionaries import current_dictionary, dictionary_history, save_dictionary
from tests.generated import CAPTIONS, ranked, write_dataset

FIRE, FALL, CALM = CAPTIONS.values()


def dictionary_of(*texts):
    return Dictionary("site", tuple(map(Prompt, texts)))


@pytest.fixture(autouse=True)
def _unrelated_sentences(monkeypatch):
    """The tiny encoder finds all sentences alike. Here only those with the same letters are."""

    def embed(_encoder, texts, _progress=None):
        seeds = ([ord(letter) for letter in text if letter.isalpha()] for text in texts)
        return unit(np.array([np.random.default_rng(seed).normal(size=256) for seed in seeds]))

    monkeypatch.setattr("lap_core.encoders.sentences.SentenceEncoder.embed_sentences", embed)


@pytest.fixture
def videos(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "d")], "site")
    return list_videos(workspace)


def test_each_prompt_gets_the_verdict_that_it_earns(workspace, videos):
    dictionary = dictionary_of(FIRE, "A whale is singing", CALM, f"{FIRE}!")
    fire, whale, calm, _ = prompt_health(workspace, videos, dictionary)

    assert (fire.verdict, fire.on_normal, fire.duplicates) == (Verdict.USEFUL, 0, [f"{FIRE}!"])
    assert fire.auc > 0.8
    assert (whale.verdict, whale.wins) == (Verdict.NEVER_MATCHES, 0)
    assert (calm.verdict, calm.on_normal) == (Verdict.FIRES_ON_NORMAL, 1)


def test_the_suggestion_is_the_abnormal_caption_that_no_prompt_covers(workspace, videos):
    [only] = suggest_prompts(workspace, videos, dictionary_of(FIRE))

    assert (only.text, only.video.name, only.frame) == (FALL, "train3", 16 * 11)
    assert suggest_prompts(workspace, videos, dictionary_of(FIRE, FALL)) == []


def test_test_videos_have_no_say(workspace, videos, tmp_path):
    other = Workspace(tmp_path / "other")
    add(other, [write_dataset(tmp_path / "e", test=("Fall", "Fall", "normal"))], "site")

    def advice(workspace):
        arguments = workspace, list_videos(workspace), dictionary_of(FIRE)
        return prompt_health(*arguments), [(s.text, s.videos) for s in suggest_prompts(*arguments)]

    assert advice(other) == advice(workspace)
    assert (
        prompt_health(workspace, [v for v in videos if v.split == "test"], dictionary_of(FIRE))
        == []
    )


def test_a_new_sentence_lifts_the_videos_that_it_describes(workspace, videos):
    save_dictionary(workspace, dictionary_of(FIRE))
    first, second, *_ = ranking_moves(workspace, ranked(workspace), dictionary_of(FIRE, FALL))

    assert {first.video.name, second.video.name} == {"train3", "test3"}
    assert first.new_score > first.old_score
    assert first.new_rank <= first.old_rank


def test_a_later_save_keeps_the_earlier_one_and_reports_it(workspace):
    save_dictionary(workspace, base := dictionary_of(FIRE, CALM))
    add_prompt(workspace, FALL)
    theirs = save_edits(workspace, dictionary_of(FIRE, "A whale is singing"), base)

    assert [each.text for each in difference(base, theirs).added] == [FALL]
    assert current_dictionary(workspace).texts == [FIRE, FALL, "A whale is singing"]


def test_adding_a_known_prompt_only_switches_it_on(workspace):
    sentences = [Sentence(FIRE, "Fire"), Sentence(FALL, "Fall", is_on=False)]
    save_dictionary(workspace, from_sentences("site", sentences))
    versions = len(dictionary_history(workspace))
    add_prompt(workspace, FALL)
    add_prompt(workspace, FALL)

    assert sentences_of(current_dictionary(workspace))[1] == Sentence(FALL, "Fall")
    assert len(dictionary_history(workspace)) == versions + 1


def test_a_normal_sentence_is_not_made_a_prompt_in_passing(workspace):
    with pytest.raises(LapError, match="'Cars are parked' is one of the normal sentences"):
        add_prompt(workspace, "cars are parked.")

    assert "Cars are parked" in current_dictionary(workspace).normal
