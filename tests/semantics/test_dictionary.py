from contextlib import suppress
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.errors import LapError
from lap_core.semantics.dictionary import Dictionary, Prompt, load_dictionary, parse_dictionary

CLEAN = "anomalies:\n  Fire:\n    - Smoke rises\n    - No\nnormal:\n  - People walk\n"
phrases = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=20)
phrases = phrases.map(lambda text: normalize("NFC", " ".join(text.split()))).filter(bool)


def parse(text, name="a.yaml"):
    return parse_dictionary(text.encode(), name)


@pytest.mark.parametrize(
    ("name", "size"), [("crime", 30), ("violence", 30), ("traffic", 30), ("campus", 25)]
)
def test_built_in_dictionaries_have_their_sizes(name, size):
    assert len(load_dictionary(name).prompts) == size


def test_the_default_covers_falls_fire_and_panic():
    assert {each.category for each in load_dictionary("default").prompts} >= {
        "Fall",
        "Fire",
        "Panic",
    }


@given(st.lists(phrases, min_size=2, unique_by=str.casefold), phrases)
def test_any_dictionary_survives_being_written(sentences, category):
    prompts = tuple(Prompt(text, f"{category}!") for text in sentences[1:])
    dictionary = Dictionary("a", prompts, (sentences[0],))

    assert parse(dictionary.to_yaml()) == dictionary


@given(st.text("ab:- \n\t#[]{}'\"&*!|>?,%\x00"), st.sampled_from(["a.yaml", "a.txt"]))
def test_any_text_gives_a_dictionary_or_a_message(text, name):
    with suppress(LapError):
        assert parse(text, name).prompts


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "  \r\n\r\n"),
        CLEAN.replace("anomalies", "Anomalies").replace("normal:", "NORMAL :"),
        "---\n# mine\nFire: [Smoke   rises, 'No', smoke rises]\nnormal: People walk",
        "Fire: [Smoke rises]\nnormal: [People walk]\nFire: [No]",
        "Fire: [Smoke rises, No, null]\nFall: ~\nnormal: [People walk]",
    ],
)
def test_other_spellings_give_the_same_version(text):
    assert parse(CLEAN).prompts == (Prompt("Smoke rises", "Fire"), Prompt("No", "Fire"))
    assert parse(text).version == parse(CLEAN).version


def test_a_text_file_has_a_sentence_per_line():
    text = "\ufeff# mine\r\n Warning: smoke \r\n\r\n- A fall\r\n"

    assert parse(text, "a.txt").texts == ["Warning: smoke", "A fall"]


def test_yaml_saved_as_text_is_still_yaml():
    assert parse(CLEAN.replace("\n", "\r\n"), "a.yaml.txt").version == parse(CLEAN).version


def test_aliases_do_not_multiply_the_work():
    categories = "".join(f", c{n}: *list" for n in range(1000))
    first = f"anomalies: &all {{c: &list [{'a, ' * 1000}b]{categories}}}\n"

    assert parse(first + "anomalies: *all\n" * 1000).texts == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("Fire:\n  - Warning: smoke", "line 2: .*colon in quotes"),
        ("Fire:\n\t- Smoke", "line 2: .*Indent with spaces"),
        ("Fire:\n  Smoke rises\n  Flames spread", "line 2: start each sentence"),
        ("anomalies:\nFire:\n  - Smoke", "line 2: 'Fire' is not a section"),
        ("Fire: [Smoke]\nnormal: [smoke]", "both an anomaly and normal"),
        pytest.param("- " + "a" * 301, "301 characters", id="long"),
        pytest.param("".join(f"- s{n}\n" for n in range(2001)), "2,001 sentences", id="many"),
        pytest.param("#" * 2_000_001, "over 2 MB", id="large"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(LapError, match=message):
        parse(text)
