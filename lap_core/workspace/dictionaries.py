"""The workspace's prompt dictionary and its history."""

from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from lap_core.errors import ConflictError
from lap_core.semantics.dictionary import Dictionary, load_dictionary, parse_dictionary
from lap_core.workspace.tables import DictionaryRow
from lap_core.workspace.workspace import Workspace

_NEWEST_FIRST = select(DictionaryRow).order_by(DictionaryRow.id.desc())


class Saved(NamedTuple):
    id: int
    saved_at: datetime


def current_dictionary(workspace: Workspace) -> Dictionary:
    with workspace.read() as session:
        return _current(session)


def save_dictionary(
    workspace: Workspace, dictionary: Dictionary, based_on: Dictionary | None = None
) -> None:
    """Make this the dictionary in use, unless the one that it is `based_on` no longer is."""
    with workspace.write() as session:
        current = _current(session)
        if based_on and based_on.version != current.version:
            raise ConflictError(
                "The dictionary was saved elsewhere while you edited it, so yours was not saved."
            )
        if not session.scalar(_NEWEST_FIRST.limit(1)):  # the history starts from what was in use
            session.add(DictionaryRow(name=current.name, text=current.to_yaml()))
            session.flush()
        session.add(DictionaryRow(name=dictionary.name, text=dictionary.to_yaml()))


def dictionary_history(workspace: Workspace) -> list[tuple[Saved, Dictionary]]:
    """List the saved dictionaries, newest first."""
    with workspace.read() as session:
        rows = session.scalars(_NEWEST_FIRST)
        return [(Saved(row.id, row.saved_at), _parse(row.name, row.text)) for row in rows]


def _current(session: Session) -> Dictionary:
    latest = session.scalar(_NEWEST_FIRST.limit(1))
    return _parse(latest.name, latest.text) if latest else _default()


@cache
def _default() -> Dictionary:
    return load_dictionary("default")


@lru_cache(maxsize=64)
def _parse(name: str, text: str) -> Dictionary:
    return replace(parse_dictionary(text.encode(), "saved.yaml"), name=name)
