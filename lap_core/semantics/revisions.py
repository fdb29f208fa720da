"""How two dictionaries differ, and one person's edits on top of another's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lap_core.semantics.dictionary import Dictionary, build_dictionary


@dataclass(frozen=True)
class Sentence:
    text: str
    category: str | None  # None for a normal sentence
    is_on: bool = True

    @property
    def key(self) -> str:
        """Sentences that differ only in case or spacing are the same one."""
        return " ".join(self.text.split()).casefold()

    @property
    def wording(self) -> str:
        """What is left of it without case, spacing and the marks that end it."""
        return self.key.rstrip(" .!")


@dataclass(frozen=True)
class Difference:
    added: list[Sentence]
    removed: list[Sentence]
    changed: list[Sentence]  # in their new form: regrouped, respelt, or switched on or off

    def __len__(self) -> int:
        return len(self.added) + len(self.removed) + len(self.changed)


def sentences_of(dictionary: Dictionary) -> list[Sentence]:
    return [
        *(Sentence(prompt.text, prompt.category) for prompt in dictionary.prompts),
        *(Sentence(prompt.text, prompt.category, is_on=False) for prompt in dictionary.off),
        *(Sentence(text, None) for text in dictionary.normal),
    ]


def from_sentences(name: str, sentences: Sequence[Sentence]) -> Dictionary:
    """Grouped by category, as a saved dictionary is. Normal sentences are always on."""
    on = [each for each in sentences if each.is_on or each.category is None]
    off = [each for each in sentences if not each.is_on]
    return build_dictionary(name, _by_category(on), _by_category(off))


def with_sentences(sentences: Iterable[Sentence], new: Iterable[Sentence]) -> list[Sentence]:
    """A new sentence takes the place of the same one, or else goes last."""
    return list({each.key: each for each in (*sentences, *new)}.values())


def difference(before: Dictionary, after: Dictionary) -> Difference:
    old, new = _keyed(before), _keyed(after)
    return Difference(
        added=[each for key, each in new.items() if key not in old],
        removed=[each for key, each in old.items() if key not in new],
        changed=[each for key, each in new.items() if old.get(key, each) != each],
    )


def sort_out_new(
    sentences: Iterable[Sentence], offered: Iterable[Sentence]
) -> tuple[list[Sentence], list[Sentence]]:
    """The offered sentences that are new, and the present ones that the others repeat."""
    present = {each.wording: each for each in sentences}
    distinct = {each.wording: each for each in offered}
    new = [each for wording, each in distinct.items() if wording not in present]
    return new, [present[wording] for wording in distinct if wording in present]


def rebase(mine: Dictionary, base: Dictionary, theirs: Dictionary) -> Dictionary:
    """Their dictionary, with what I changed since `base`. Where we both changed a thing, I win."""
    edits, old, their = difference(base, mine), _keyed(base), _keyed(theirs)
    removed = {each.key for each in edits.removed}
    kept = (each for each in their.values() if each.key not in removed)
    changed = (_with_my_edit(their.get(e.key, e), old[e.key], e) for e in edits.changed)
    name = theirs.name if mine.name == base.name else mine.name
    return from_sentences(name, with_sentences(kept, [*edits.added, *changed]))


def overruled(mine: Dictionary, base: Dictionary, theirs: Dictionary) -> list[str]:
    """The sentences in which a rebase cannot keep their edit, because mine contradicts it."""
    old, their, merged = _keyed(base), _keyed(theirs), _keyed(rebase(mine, base, theirs))

    def is_kept(key: str) -> bool:
        if key not in their or key not in merged:
            return (key in their) == (key in merged)
        return _with_my_edit(merged[key], old.get(key), their[key]) == merged[key]

    edited = (key for key in old | their if old.get(key) != their.get(key))
    return [(their.get(key) or old[key]).text for key in edited if not is_kept(key)]


def _with_my_edit(sentence: Sentence, before: Sentence | None, after: Sentence) -> Sentence:
    """The sentence with those of its text, category and switch that my edit has changed."""
    if before is None:
        return after
    edit = {name: value for name, value in vars(after).items() if value != vars(before)[name]}
    edited = replace(sentence, **edit)
    if edited.category is None and not edited.is_on:  # only an anomaly can be switched off
        return replace(edited, category=after.category, is_on=after.is_on)
    return edited


def _keyed(dictionary: Dictionary) -> dict[str, Sentence]:
    return {each.key: each for each in sentences_of(dictionary)}


def _by_category(sentences: Sequence[Sentence]) -> list[tuple[str, str | None]]:
    order = list(dict.fromkeys(each.category for each in sentences))
    entries = ((each.text, each.category) for each in sentences)
    return sorted(entries, key=lambda entry: order.index(entry[1]))
