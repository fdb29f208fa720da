"""Finds the dictionary that a user means."""

from dataclasses import dataclass
from pathlib import Path

from lap_core.semantics.dictionary import Dictionary, built_in_names, load_dictionary
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary, dictionary_history

Prompts = Dictionary | Path | str


@dataclass(frozen=True)
class Available:
    name: str
    version: str
    prompts: int
    saved_at: str | None  # in UTC; None for a built-in dictionary
    in_use: bool


def choose_dictionary(workspace: Workspace | None, prompts: Prompts | None) -> Dictionary:
    """Load a file, a built-in name or a saved version, or with None the dictionary in use."""
    if isinstance(prompts, Dictionary):
        return prompts
    if prompts is None:
        return current_dictionary(workspace) if workspace else load_dictionary("default")
    saved = (each for _, each in (dictionary_history(workspace) if workspace else []))
    return next((each for each in saved if each.version == prompts), None) or load_dictionary(
        prompts
    )


def available_dictionaries(workspace: Workspace) -> list[Available]:
    saved = [
        (f"{row.saved_at:%Y-%m-%d %H:%M}", each) for row, each in dictionary_history(workspace)
    ]
    built_in = [(None, load_dictionary(name)) for name in built_in_names()]
    in_use = saved[0][1] if saved else load_dictionary("default")
    return [
        Available(each.name, each.version, len(each.prompts), saved_at, each == in_use)
        for saved_at, each in [*saved, *built_in]
    ]
