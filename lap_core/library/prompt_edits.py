"""Saves edits to the dictionary in use, without losing those that were made elsewhere."""

from dataclasses import replace

from lap_core.errors import ConflictError, LapError
from lap_core.semantics.dictionary import UNCATEGORISED, Dictionary
from lap_core.semantics.revisions import (
    Sentence,
    difference,
    from_sentences,
    rebase,
    sentences_of,
    sort_out_new,
    with_sentences,
)
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary, save_dictionary


def save_edits(workspace: Workspace, edited: Dictionary, base: Dictionary) -> Dictionary:
    """Save what changed since `base` on top of the latest dictionary, which is returned."""
    latest, merged = base, edited
    while True:
        try:
            save_dictionary(workspace, merged, based_on=latest)
        except ConflictError:
            latest = current_dictionary(workspace)
            merged = rebase(edited, base, latest)
        else:
            return latest


def known_sentence(dictionary: Dictionary, text: str) -> Sentence | None:
    """The dictionary's sentence that says the same, if it has one."""
    _, known = sort_out_new(sentences_of(dictionary), [Sentence(text, UNCATEGORISED)])
    return next(iter(known), None)


def add_prompt(workspace: Workspace, text: str) -> None:
    """Make a sentence a prompt. One that was switched off comes back on, in its category."""
    base = current_dictionary(workspace)
    sentence = known_sentence(base, text) or Sentence(text, UNCATEGORISED)
    if sentence.category is None:
        raise LapError(
            f"'{sentence.text}' is one of the normal sentences, which say what must not raise an "
            "event. To make it a prompt, give it a category on the Prompts page."
        )
    sentences = with_sentences(sentences_of(base), [replace(sentence, is_on=True)])
    if difference(base, edited := from_sentences(base.name, sentences)):
        save_edits(workspace, edited, base)


def restore(workspace: Workspace, version: Dictionary) -> None:
    """Save an earlier version as the newest, so that the history loses nothing."""
    save_dictionary(workspace, version)
