"""What the default encoder finds in real and synthetic footage."""

from dataclasses import replace
from itertools import product

import pytest

from lap_core import Dictionary, Prompt, Workspace, add, evaluate, load_dictionary, score
from lap_core.datasets.synthetic import plan_clips

pytestmark = pytest.mark.slow

FIRE = Prompt("Something is on fire", "Fire")
WHO = [
    "chef",
    "sailor",
    "dentist",
    "violinist",
    "farmer",
    "clown",
    "monk",
    "diver",
    "tailor",
    "librarian",
]
WHAT = [
    "bakes bread", "plays chess", "paints a portrait", "rides a camel", "feeds penguins",
    "climbs a glacier", "repairs a clock", "flies a kite", "rows a canoe", "juggles oranges",
]  # fmt: skip
UNRELATED = [Prompt(f"A {who} {what}") for who, what in product(WHO, WHAT)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="module")
def house(shared, library):
    """Gives the burning house's place among the samples, and its peak, under a dictionary."""
    folder = shared / "data/footage/samples"
    assert not add(library, [folder], "samples").problems

    def place(dictionary):
        videos = score([folder], prompts=dictionary, workspace=library).videos
        peaks = {video.name: video.scores.peak().score for video in videos}
        return sum(peak >= peaks["house6"] for peak in peaks.values()), peaks["house6"]

    return place


def test_one_sentence_finds_its_event(house):
    assert house(Dictionary("fire", (FIRE,)))[0] == 1


def test_a_hundred_unrelated_sentences_do_not_bury_it(house):
    assert house(Dictionary("mixed", (*UNRELATED, FIRE)))[0] <= 3


def test_adding_the_sentence_raises_the_house(house):
    default = load_dictionary("default")
    others = tuple(each for each in default.prompts if each.category not in {"Fire", "Explosion"})
    place_before, peak_before = house(replace(default, prompts=others))
    place, peak = house(replace(default, prompts=(*others, FIRE)))

    assert peak > peak_before
    assert place < place_before or place == 1


@pytest.fixture(scope="module")
def synthetic(drawn):
    """The first clip of each kind of event and as many normal ones, each with its peak."""
    clips = plan_clips()[:6]
    videos = score(map(drawn, clips)).videos
    return [(clip, video.scores.peak()) for clip, video in zip(clips, videos, strict=True)]


@pytest.mark.parametrize("kind", ["Fire", "Crash", "Fall"])
def test_synthetic_events_outrank_normal_clips_and_are_named(synthetic, kind):
    clip, peak = next(pair for pair in synthetic if pair[0].label == kind)

    assert peak.category == kind
    assert clip.event[0] <= peak.peak_frame < clip.event[1]
    assert peak.score > max(other.score for each, other in synthetic if not each.event)


def test_the_default_dictionary_finds_crime_without_training(shared, library):
    assert not add(library, [shared / "data/footage/ucf-20"], "ucf").problems
    metrics = evaluate(library, "ucf").metrics

    assert metrics.auc >= 0.70
    assert metrics.auc_per_video >= 0.70
