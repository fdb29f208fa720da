from hypothesis import given
from hypothesis import strategies as st

from lap_core.semantics.dictionary import parse_dictionary
from lap_core.semantics.revisions import (
    Sentence,
    difference,
    from_sentences,
    rebase,
    sentences_of,
    with_sentences,
)

ANCHOR = Sentence("Something is on fire", "Fire")  # a dictionary cannot be empty
AWKWARD = ["No", "null", "~", "a: b", "- c", "# d", "=1+1", "<b>é</b>", "switched off", "'", "1.0"]
texts = st.sampled_from(AWKWARD)
sentences = st.builds(Sentence, texts, texts, st.booleans()) | st.builds(Sentence, texts, st.none())
dictionaries = st.lists(sentences, max_size=8).map(
    lambda drawn: from_sentences("site", with_sentences([ANCHOR], drawn))
)


def by_text(dictionary):
    return {each.text: each for each in sentences_of(dictionary)}


@given(dictionaries)
def test_every_sentence_survives_yaml_also_when_switched_off(dictionary):
    assert parse_dictionary(dictionary.to_yaml().encode(), "site.yaml") == dictionary
    assert from_sentences("site", sentences_of(dictionary)) == dictionary


@given(dictionaries, dictionaries)
def test_a_difference_is_empty_only_between_the_same_sentences(before, after):
    assert bool(difference(before, after)) == (by_text(before) != by_text(after))
    assert difference(before, after).added == difference(after, before).removed


@given(dictionaries, dictionaries, dictionaries)
def test_a_rebase_takes_my_edits_and_leaves_the_rest_as_they_have_it(mine, base, theirs):
    merged = by_text(rebase(mine, base, theirs))
    mine, base, theirs = map(by_text, (mine, base, theirs))

    for text in AWKWARD:
        winner = mine if mine.get(text) != base.get(text) else theirs
        assert merged.get(text) == winner.get(text)


def test_a_sentence_in_another_case_replaces_the_same_one():
    respelt = Sentence("something is  on FIRE", "Arson", is_on=False)

    assert with_sentences([ANCHOR], [respelt]) == [respelt]
