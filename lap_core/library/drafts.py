"""Unsaved edits to the dictionary, kept on disk so that they outlast a reload and a restart."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lap_core.files import atomic
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.revisions import Sentence
from lap_core.workspace.workspace import Workspace


class StoredDraft(BaseModel):
    base: Dictionary  # the saved version that the edits started from
    name: str
    sentences: list[Sentence]


def keep_draft(workspace: Workspace, owner: str, draft: StoredDraft | None) -> None:
    """Store the owner's draft, or with None forget it."""
    if draft is None:
        _file(workspace, owner).unlink(missing_ok=True)
        return
    with atomic(_file(workspace, owner)) as partial:
        partial.write_text(draft.model_dump_json(), "utf-8")


def adopt_draft(
    workspace: Workspace, owner: str, is_present: Callable[[str], bool]
) -> StoredDraft | None:
    """Take over the latest draft whose owner is no longer present, if there is one."""
    with suppress(FileNotFoundError, ValidationError):  # the first: another tab was quicker
        files = (workspace.root / "drafts").glob("tab-*.json")
        if orphans := [file for file in files if not is_present(file.stem.removeprefix("tab-"))]:
            latest = max(orphans, key=lambda file: file.stat().st_mtime_ns)
            return StoredDraft.model_validate_json(
                latest.replace(_file(workspace, owner)).read_bytes()
            )
    return None


def _file(workspace: Workspace, owner: str) -> Path:
    return workspace.root / "drafts" / f"tab-{owner}.json"
