"""Keeps computed results in the catalogue for as long as their inputs are unchanged."""

from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from lap_core.errors import NotWritableError
from lap_core.workspace.records import Json
from lap_core.workspace.tables import DerivedRow
from lap_core.workspace.workspace import Workspace


def recall(workspace: Workspace, inputs_of: Mapping[str, str]) -> dict[str, Json]:
    """The stored value of each subject whose inputs are still the given ones."""
    subjects = list(inputs_of)
    found = {}
    with workspace.read() as session:
        for start in range(0, len(subjects), 10_000):  # SQLite limits a query's parameters
            query = select(DerivedRow.subject, DerivedRow.inputs, DerivedRow.value).where(
                DerivedRow.subject.in_(subjects[start : start + 10_000])
            )
            for subject, inputs, value in session.execute(query):
                if inputs == inputs_of[subject]:
                    found[subject] = value
    return found


def remember(workspace: Workspace, results: Mapping[str, tuple[str, Json]]) -> None:
    """Store (inputs, value) per subject. Where that is impossible, it is computed each time."""
    rows = [{"subject": key, "inputs": pair[0], "value": pair[1]} for key, pair in results.items()]
    upsert = insert(DerivedRow)
    updates = {"inputs": upsert.excluded.inputs, "value": upsert.excluded["value"]}
    if rows:
        with suppress(NotWritableError), workspace.write(is_derived=True) as session:
            session.execute(
                upsert.on_conflict_do_update(index_elements=["subject"], set_=updates), rows
            )
