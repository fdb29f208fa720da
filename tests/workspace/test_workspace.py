import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lap_core import LapError, Workspace, add, list_videos
from lap_core.library import playback
from lap_core.workspace.folder import CATALOGUE
from lap_core.workspace.tables import Table
from lap_core.workspace.workspace import FORMAT_VERSION
from tests.footage import clip


def test_the_migrations_lead_to_the_tables(tmp_path):
    with Workspace(tmp_path).read() as session:
        context = MigrationContext.configure(session.connection())

        assert compare_metadata(context, Table.metadata) == []
        assert int(context.get_current_revision()) == FORMAT_VERSION


def test_a_newer_format_is_refused(tmp_path):
    Workspace(tmp_path)
    with closing(sqlite3.connect(tmp_path / CATALOGUE)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '99'")

    with pytest.raises(LapError, match=r"format 99.*Upgrade"):
        Workspace(tmp_path)


def test_a_catalogue_that_is_no_database_is_explained(tmp_path):
    (tmp_path / CATALOGUE).write_text("not a database" * 100)

    with pytest.raises(LapError, match="Cannot open the workspace"):
        Workspace(tmp_path)


def test_several_users_can_create_and_fill_one_workspace(workspace, tmp_path):
    root, paths = tmp_path / "50% #1?", [clip(tmp_path / f"{n}.mp4", n) for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: add(Workspace(root), paths, "site"), range(3)))

    assert [video.name for video in list_videos(Workspace(root))] == ["0", "1", "2"]


def test_a_workspace_can_move_with_the_footage_inside_it(workspace, tmp_path):
    add(workspace, [clip(workspace.root / "footage/a.mp4")], "site")
    moved = Workspace(shutil.copytree(workspace.root, tmp_path / "moved"))
    shutil.rmtree(workspace.root / "footage")

    assert playback.still(moved, list_videos(moved)[0], 0)
