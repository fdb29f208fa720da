"""The figures of finished evaluations and experiments, with what each of them rests on."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from lap_core.workspace.records import Json
from lap_core.workspace.tables import EvaluationRow, freeze
from lap_core.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class KeptResult:
    id: int
    kind: str
    title: str
    arguments: Json  # what was asked for, with datasets and models by id
    inputs: Mapping[str, str] | None
    made_at: datetime


def keep_result(
    workspace: Workspace,
    kind: str,
    title: str,
    arguments: Json,
    inputs: Mapping[str, str],
    figures: Json,
) -> None:
    about = {"kind": kind, "title": title, "arguments": arguments, "inputs": dict(inputs)}
    with workspace.write() as session:
        session.add(EvaluationRow(**about, figures=figures))


def kept_results(workspace: Workspace, kind: str) -> list[KeptResult]:
    """List the kept results of one kind, oldest first."""
    query = select(EvaluationRow).filter_by(kind=kind).order_by(EvaluationRow.id)
    with workspace.read() as session:
        return [freeze(row, KeptResult) for row in session.scalars(query)]


def figures_of(workspace: Workspace, kept: KeptResult) -> Json:
    with workspace.read() as session:
        return session.scalar(select(EvaluationRow.figures).filter_by(id=kept.id)) or {}
