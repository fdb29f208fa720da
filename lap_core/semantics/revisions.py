"""How two dictionaries differ, and one person's edits on top of another's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


def rebase(mine: Dictionary, base: Dictionary, theirs: Dictionary) -> Dictionary:
    """Their dictionary, with what I changed since `base`."""
    edits = difference(base, mine)
    removed = {each.key for each in edits.removed}
    kept = (each for each in sentences_of(theirs) if each.key not in removed)
    name = theirs.name if mine.name == base.name else mine.name
    return from_sentences(name, with_sentences(kept, [*edits.added, *edits.changed]))


def _keyed(dictionary: Dictionary) -> dict[str, Sentence]:
    return {each.key: each for each in sentences_of(dictionary)}


def _by_category(sentences: Sequence[Sentence]) -> list[tuple[str, str | None]]:
    order = list(dict.fromkeys(each.category for each in sentences))
    entries = ((each.text, each.category) for each in sentences)
    return sorted(entries, key=lambda entry: order.index(entry[1]))
