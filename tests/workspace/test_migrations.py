"""The migrations of later formats, as stand-ins that are run by the real machinery."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from lap_core import LapError, Workspace, add, list_videos
from lap_core.library.manage import remove_videos
from lap_core.workspace import migrations
from lap_core.workspace.folder import CATALOGUE
from lap_core.workspace.tables import Table
from lap_core.workspace.workspace import FORMAT_VERSION
from tests.generated import write_dataset

REBUILD = """
    for name in ("datasets", "videos"):
        options = {"recreate": "always", "table_kwargs": {"sqlite_autoincrement": True}}
        with op.batch_alter_table(name, **options) as table:
            table.add_column(sa.Column("extra", sa.String()))
"""


def ask(file, query):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(query).fetchall()


@pytest.fixture
def migrated(workspace, tmp_path, monkeypatch):
    """Opens a workspace of nine videos again, with one more migration of the given body."""
    videos = add(workspace, write_dataset(tmp_path / "in", captions=False), "site").videos
    remove_videos(workspace, [max(video.id for video in videos)])
    scripts = shutil.copytree(migrations.SCRIPTS, tmp_path / "scripts")
    monkeypatch.setattr(migrations, "SCRIPTS", scripts)
    monkeypatch.setattr("lap_core.workspace.workspace.FORMAT_VERSION", FORMAT_VERSION + 1)

    def open_with(body):
        (scripts / "versions/next.py").write_text(
            f"import sqlalchemy as sa\nfrom alembic import op\nrevision = '{FORMAT_VERSION + 1}'\n"
            f"down_revision = '{FORMAT_VERSION}'\ndef upgrade():{body}"
        )
        return Workspace(workspace.root)

    return open_with


def test_rebuilding_a_table_keeps_every_row_and_a_copy(migrated):
    workspace = migrated(REBUILD)
    backup = workspace.root / f"catalogue-format-{FORMAT_VERSION}.sqlite"

    assert len(list_videos(workspace)) == len(ask(backup, "SELECT * FROM videos")) == 9
    assert ask(backup, "SELECT * FROM alembic_version") == [(str(FORMAT_VERSION),)]
    assert ask(
        workspace.root / CATALOGUE, "SELECT seq FROM sqlite_sequence WHERE name = 'videos'"
    ) == [(10,)]
    with workspace.write() as session:
        assert session.connection().exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM videos WHERE id > 2", "leave 2 of the 9 rows of 'videos'"),
        ("UPDATE videos SET dataset_id = 7", "cut rows of 'videos' off from 'datasets'"),
    ],
)
def test_a_migration_that_loses_rows_changes_nothing(workspace, migrated, statement, message):
    with pytest.raises(LapError, match=message):
        migrated(f"{REBUILD}    op.execute({statement!r})")

    assert len(list_videos(workspace, "site")) == 9
    assert ask(workspace.root / CATALOGUE, "SELECT * FROM alembic_version") == [
        (str(FORMAT_VERSION),)
    ]


def test_no_table_gives_a_removed_rows_id_out_again(workspace):
    query = "SELECT name FROM sqlite_schema WHERE sql LIKE '%AUTOINCREMENT%'"

    assert {name for (name,) in ask(workspace.root / CATALOGUE, query)} == set(
        Table.metadata.tables
    )
