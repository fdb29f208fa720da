from hypothesis import given
from hypothesis import strategies as st

from lap_core.semantics.dictionary import parse_dictionary
from lap_core.semantics.revisions import (
    Sentence,
    difference,
    from_sentences,
    overruled,
    rebase,
    sentences_of,
    sort_out_new,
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
def test_a_rebase_keeps_all_my_edits_and_names_each_of_theirs_that_it_cannot(mine, base, theirs):
    merged, lost = by_text(rebase(mine, base, theirs)), overruled(mine, base, theirs)
    mine, base, theirs = map(by_text, (mine, base, theirs))

    def holds_edit(side, text):
        if text not in side or text not in base or text not in merged:
            return merged.get(text) == side.get(text)
        fields = (f for f, value in vars(side[text]).items() if value != vars(base[text])[f])
        return all(getattr(merged[text], f) == getattr(side[text], f) for f in fields)

    for text in AWKWARD:
        if mine.get(text) == base.get(text):
            assert (merged.get(text), text in lost) == (theirs.get(text), False)
        else:
            assert holds_edit(mine, text)
            assert (text in lost) == (
                theirs.get(text) != base.get(text) and not holds_edit(theirs, text)
            )


def test_one_tab_switches_a_sentence_off_and_another_changes_its_category():
    def having(*fields):
        return from_sentences("site", [ANCHOR, Sentence("A van stops", *fields)])

    base, off, regrouped = having("Theft"), having("Theft", False), having("Parking")

    assert rebase(regrouped, base, off) == rebase(off, base, regrouped) == having("Parking", False)
    assert overruled(regrouped, base, off) == []
    assert overruled(regrouped, base, having("Crash")) == ["A van stops"]


def test_a_sentence_that_is_there_already_is_not_new_in_any_spelling():
    fresh = Sentence("A van stops", "Theft")
    offered = [Sentence("something is  on FIRE.", None), fresh]

    assert sort_out_new([ANCHOR], offered) == ([fresh], [ANCHOR])


def test_a_sentence_in_another_case_replaces_the_same_one():
    respelt = Sentence("something is  on FIRE", "Arson", is_on=False)

    assert with_sentences([ANCHOR], [respelt]) == [respelt]
