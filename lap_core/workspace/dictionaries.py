"""The workspace's prompt dictionary and its history."""

from functools import lru_cache

from sqlalchemy import select

from lap_core.semantics.dictionary import Dictionary, load_dictionary, parse_dictionary
from lap_core.workspace.tables import DictionaryVersion
from lap_core.workspace.workspace import Workspace

_NEWEST_FIRST = select(DictionaryVersion).order_by(DictionaryVersion.id.desc())


def current_dictionary(workspace: Workspace) -> Dictionary:
    with workspace.read() as session:
        latest = session.scalar(_NEWEST_FIRST.limit(1))
    return _parse(latest.name, latest.text) if latest else load_dictionary("default")


def save_dictionary(workspace: Workspace, dictionary: Dictionary) -> None:
    """Make this the dictionary in use. Earlier ones stay in the history."""
    with workspace.write() as session:
        session.add(DictionaryVersion(name=dictionary.name, text=dictionary.to_yaml()))


def dictionary_history(workspace: Workspace) -> list[tuple[DictionaryVersion, Dictionary]]:
    """Newest first."""
    with workspace.read() as session:
        return [(row, _parse(row.name, row.text)) for row in session.scalars(_NEWEST_FIRST)]


@lru_cache(maxsize=64)
def _parse(name: str, text: str) -> Dictionary:
    return parse_dictionary(text.encode(), f"{name}.yaml")
