"""How two dictionaries differ, and one person's edits on top of another's."""

from dataclasses import dataclass

from lap_core.semantics.dictionary import Dictionary, build_dictionary


@dataclass(frozen=True)
class Sentence:
    text: str
    category: str | None  # None for a normal sentence
    is_on: bool = True


@dataclass(frozen=True)
class Difference:
    added: list[Sentence]
    removed: list[Sentence]
    changed: list[Sentence]  # in their new form: regrouped, respelt, or switched on or off

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def sentences_of(dictionary: Dictionary) -> list[Sentence]:
    return [
        *(Sentence(prompt.text, prompt.category) for prompt in dictionary.prompts),
        *(Sentence(prompt.text, prompt.category, is_on=False) for prompt in dictionary.off),
        *(Sentence(text, None) for text in dictionary.normal),
    ]


def from_sentences(name: str, sentences: list[Sentence]) -> Dictionary:
    """Normal sentences are always on."""
    on = ((each.text, each.category) for each in sentences if each.is_on or each.category is None)
    return build_dictionary(name, on, ((s.text, s.category) for s in sentences if not s.is_on))


def difference(before: Dictionary, after: Dictionary) -> Difference:
    old, new = _keyed(before), _keyed(after)
    return Difference(
        added=[each for key, each in new.items() if key not in old],
        removed=[each for key, each in old.items() if key not in new],
        changed=[each for key, each in new.items() if old.get(key, each) != each],
    )


def rebase(mine: Dictionary, base: Dictionary, theirs: Dictionary) -> Dictionary:
    """Their dictionary, with what I changed since `base`."""
    edits, merged = difference(base, mine), _keyed(theirs)
    for each in edits.removed:
        merged.pop(each.text.casefold(), None)
    merged |= {each.text.casefold(): each for each in (*edits.added, *edits.changed)}
    return from_sentences(mine.name, list(merged.values()))


def _keyed(dictionary: Dictionary) -> dict[str, Sentence]:
    return {each.text.casefold(): each for each in sentences_of(dictionary)}
