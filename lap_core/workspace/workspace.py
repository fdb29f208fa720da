"""Opens a workspace, and gives transactions that several processes can share."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, exc, inspect, text
from sqlalchemy.orm import Session

from lap_core.errors import LapError
from lap_core.files import data_dir

FORMAT_VERSION = 1  # the latest migration
CATALOGUE = "catalogue.sqlite"

_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program is writing to it. Try again",
    sqlite3.SQLITE_CANTOPEN: "Check that it is still there, and that the disk has room",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup",
    sqlite3.SQLITE_FULL: "Nothing saved earlier is lost. Make room on the disk, and try again",
    sqlite3.SQLITE_IOERR: "Nothing saved earlier is lost. Check the disk's room, and try again",
    sqlite3.SQLITE_READONLY: "Check that this account may write to the workspace",
}


class Workspace:
    def __init__(self, root: Path | str | None = None) -> None:
        """Open the workspace in `root`, or in LAP_WORKSPACE, or the user's own. Creates it."""
        self.root = _resolve(root)
        url = URL.create("sqlite", database=str(self.root / CATALOGUE))
        self._engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.root / ".migration.lock"):
                self._migrate()
        except (OSError, exc.DatabaseError) as error:
            cause = error.orig if isinstance(error, exc.DatabaseError) else error.strerror
            raise LapError(f"Cannot open the workspace {self.root}: {cause}.") from error

    @classmethod
    def if_present(cls, root: Path | str | None = None) -> Self | None:
        """For commands that work without a workspace, and should not create one."""
        return cls(root) if (_resolve(root) / CATALOGUE).exists() else None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view that never waits for writers. Its rows stay usable afterwards."""
        with self._explained(), Session(self._engine, autoflush=False) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that holds the write lock from its start, so what it reads stays true."""
        session = Session(self._writer, expire_on_commit=False)
        with self._explained(), session, session.begin():
            yield session

    def check_catalogue(self) -> None:
        with self.read() as session:
            if (verdict := session.scalar(text("PRAGMA integrity_check(1)"))) != "ok":
                raise self._failure(" ".join(verdict.split()), _REMEDIES[sqlite3.SQLITE_CORRUPT])

    def revision(self) -> int:
        """A number that changes whenever anything is written to the catalogue, by any process."""
        with self._watching:
            if self._watcher is None:
                self._watcher = sqlite3.connect(self.root / CATALOGUE, check_same_thread=False)
            return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])

    def portable(self, path: Path) -> str:
        """A path to store, which stays right if the workspace moves. `root / stored` undoes it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exc.DatabaseError as error:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF  # without its extended part
            if code not in _REMEDIES:
                raise
            raise self._failure(str(error.orig), _REMEDIES[code]) from error

    def _failure(self, cause: str, remedy: str) -> LapError:
        return LapError(f"Cannot use {self.root / CATALOGUE}: {cause}. {remedy}.")

    def _migrate(self) -> None:
        with self._engine.connect() as connection:
            version = 0
            if inspect(connection).has_table("alembic_version"):
                query = "SELECT version_num FROM alembic_version"
                version = int(connection.exec_driver_sql(query).scalar_one())
        if version > FORMAT_VERSION:
            raise LapError(
                f"The workspace {self.root} has format {version}, and this LAP Studio reads up to "
                f"{FORMAT_VERSION}. Upgrade LAP Studio."
            )
        if version < FORMAT_VERSION:
            from lap_core.workspace.migrations import upgrade

            with self._writer.begin() as connection:
                upgrade(connection)


def _resolve(root: Path | str | None) -> Path:
    chosen = root or os.environ.get("LAP_WORKSPACE") or data_dir() / "workspace"
    return Path(chosen).expanduser().resolve()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `_begin` starts transactions, so that DDL is in them too
    for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {setting}")


def _begin(connection: Connection) -> None:
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
