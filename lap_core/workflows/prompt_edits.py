"""Saves edits to the dictionary in use, without losing those that were made elsewhere."""

from lap_core.errors import ConflictError
from lap_core.semantics.dictionary import UNCATEGORISED, Dictionary
from lap_core.semantics.revisions import (
    Difference,
    Sentence,
    difference,
    from_sentences,
    rebase,
    sentences_of,
    with_sentences,
)
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary, save_dictionary


def save_edits(workspace: Workspace, edited: Dictionary, base: Dictionary) -> Difference:
    """Save what changed since `base`. Returns what others changed meanwhile, which is kept too."""
    latest, merged = base, edited
    while True:
        try:
            save_dictionary(workspace, merged, based_on=latest)
        except ConflictError:
            latest = current_dictionary(workspace)
            merged = rebase(edited, base, latest)
        else:
            return difference(base, latest)


def add_prompt(workspace: Workspace, text: str) -> None:
    """A prompt that was switched off comes back on, in its category."""
    base = current_dictionary(workspace)
    known = {prompt.text.casefold(): prompt.category for prompt in (*base.prompts, *base.off)}
    added = Sentence(text, known.get(text.casefold(), UNCATEGORISED))
    edited = from_sentences(base.name, with_sentences(sentences_of(base), [added]))
    if difference(base, edited):
        save_edits(workspace, edited, base)


def restore(workspace: Workspace, version: Dictionary) -> None:
    """It becomes the newest version, so the history loses nothing."""
    save_dictionary(workspace, version)
