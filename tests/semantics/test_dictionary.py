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


def test_an_alias_repeats_its_sentences():
    text = "Fire: &mine [Smoke rises, No]\nFall: *mine\nnormal: [People walk]"

    assert parse(text).version == parse(CLEAN).version


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.YML", "a.txt"])
def test_any_editors_file_gives_the_same_version(tmp_path, encoding, line_end, name):
    (tmp_path / name).write_text(CLEAN.replace(" ", "\xa0"), encoding, newline=line_end)

    assert load_dictionary(tmp_path / name).version == parse(CLEAN).version


@pytest.mark.parametrize(
    "text",
    [
        "Fire:\nSmoke rises\nNo\nNormal: People walk",
        "```\nFire:\n-----\n1. Smoke rises\n2) No\n\n  normal :\n  * People walk\n```",
        'Fire:\n"Smoke rises"\t\t\n"No"\nnormal: People walk',
    ],
)
def test_a_text_file_may_have_headings_numbers_and_quotes(text):
    assert parse(text, "a.txt").version == parse(CLEAN).version


@given(st.lists(phrases.map("A {}.".format), min_size=1, unique_by=str.casefold))
def test_no_line_of_a_text_file_is_lost_or_changed(sentences):
    assert parse("\n\n".join(sentences), "a.txt").texts == sentences


def test_a_dictionary_at_every_limit_reads_back():
    prompts = tuple(Prompt(f"{n:a>300}", f"{n:b>100}") for n in range(2000))
    dictionary = Dictionary("a", prompts)

    assert parse(dictionary.to_yaml()) == dictionary


def test_a_long_line_or_category_is_named():
    with pytest.raises(LapError, match=r"a.txt, line 2: .*301 characters"):
        parse("Smoke\n" + "a" * 301, "a.txt")
    with pytest.raises(LapError, match=r"301 characters, and the limit is 300"):
        Dictionary("a", (Prompt("Smoke", "c" * 301),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("Fire:\n  - Warning: smoke", "line 2: .*colon in quotes"),
        ("Fire:\n\t- Smoke", "line 2: .*Indent with spaces"),
        ("Fire:\n  Smoke rises\n  Flames spread", "line 2: start each sentence"),
        ("anomalies:\nFire:\n  - Smoke", "line 2: 'Fire' is not a section"),
        ("Fire:\n  - Gate #3 burns", "line 2: '#' would end the sentence at 'Gate'"),
        ("My prompts\nFire:\n  - Smoke", "line 2: .*start a title with #"),
        ("[Fire]: [Smoke]", "line 1: expected a name"),
        ('- "\\UFFFFFFFF"', "not a YAML file"),
        ("Fire: [Smoke]\nnormal: [smoke]", "both an anomaly and normal"),
        pytest.param("- " + "a" * 301, "line 1: .*301 characters", id="long"),
        pytest.param("".join(f"- s{n}\n" for n in range(2001)), "2,001 sentences", id="many"),
        pytest.param("#" * 2_000_001, "over 2 MB", id="large"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(LapError, match=message):
        parse(text)
