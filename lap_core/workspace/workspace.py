"""Opens a workspace, and gives transactions that several processes can share."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock
from sqlalchemy import Connection, exc, inspect, text
from sqlalchemy.orm import Session

from lap_core.errors import LapError, NotWritableError
from lap_core.files import data_dir
from lap_core.workspace.connections import reading_engine, shared_engine
from lap_core.workspace.folder import CATALOGUE, keep_reserve, make_private

FORMAT_VERSION = 2  # the latest migration

_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program is writing to it. Try again",
    sqlite3.SQLITE_CANTOPEN: "Check that it is there, may be written to, and has room",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup",
    sqlite3.SQLITE_FULL: "Nothing saved earlier is lost. Make room on the disk, and try again",
    sqlite3.SQLITE_IOERR: "Nothing saved earlier is lost. Check the disk's room, and try again",
    sqlite3.SQLITE_READONLY: "Check that this account may write to the workspace",
}
_CANNOT_WRITE = _REMEDIES.keys() - {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CORRUPT}


class Workspace:
    def __init__(self, root: Path | str | None = None) -> None:
        """Open the workspace in `root`, or in LAP_WORKSPACE, or the user's own. Creates it."""
        self.root = _resolve(root)
        self._scratch: TemporaryDirectory[str] | None = None
        self._watcher: sqlite3.Connection | None = None
        self._use(self.root / CATALOGUE)
        self._watching = threading.Lock()
        try:
            self._open()
        except (OSError, sqlite3.Error, exc.DatabaseError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            raise LapError(f"Cannot open the workspace {self.root}: {cause}.") from error

    @classmethod
    def if_present(cls, root: Path | str | None = None) -> Self | None:
        """Open a workspace only if it exists, for commands that should not create one."""
        return cls(root) if (_resolve(root) / CATALOGUE).exists() else None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Open a consistent view that never waits for writers."""
        with (
            self._explained(),
            self._connect() as connection,
            Session(connection, autoflush=False) as session,
        ):
            yield session

    @contextmanager
    def write(self, *, is_derived: bool = False) -> Iterator[Session]:
        """A transaction that holds the write lock from its start, so what it reads stays true.

        `is_derived` says that what it writes can be computed again.
        """
        if self._scratch and not is_derived:
            remedy = "Check that this account may write to it, and that its disk has room"
            raise NotWritableError(self._failure("it cannot be written to", remedy))
        session = Session(self._writer, expire_on_commit=False)
        with self._explained(), session, session.begin():
            yield session

    def go_on_with_a_copy(self) -> None:
        """For a catalogue that cannot be written to: keep derived results in a temporary copy."""
        self._scratch = TemporaryDirectory(prefix="lap-")
        copy = Path(self._scratch.name, CATALOGUE)
        with self._connect() as connection, closing(sqlite3.connect(copy)) as target:
            source = connection.connection.driver_connection
            assert source
            source.backup(target)
        self._use(copy)

    def check_writable(self) -> None:
        with self.write() as session:
            session.execute(text("UPDATE alembic_version SET version_num = version_num"))

    def check_catalogue(self) -> None:
        with self.read() as session:
            if (verdict := session.scalar(text("PRAGMA integrity_check(1)"))) != "ok":
                cause = " ".join(verdict.split())
                raise LapError(self._failure(cause, _REMEDIES[sqlite3.SQLITE_CORRUPT]))

    def revision(self) -> int:
        """A number that changes whenever anything is written to the catalogue, by any process."""
        with self._watching:
            if self._watcher is None:
                self._watcher = sqlite3.connect(self._catalogue, check_same_thread=False)
            return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])

    def portable(self, path: Path) -> str:
        """A path to store, which stays right if the workspace moves. `root / stored` undoes it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def _use(self, catalogue: Path) -> None:
        self._catalogue, self._engine = catalogue, shared_engine(catalogue)
        self._writer = self._engine.execution_options(writes=True)
        self._reader = reading_engine(catalogue)
        self._watcher = None

    def _open(self) -> None:
        """A workspace that cannot be written to opens all the same, for reading."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.root / ".migration.lock"):
                self._migrate()
        except (OSError, sqlite3.Error, exc.DatabaseError) as error:
            cannot_write = isinstance(error, OSError) or _code(error) in _CANNOT_WRITE
            if not (cannot_write and (self.root / CATALOGUE).exists()):
                raise
            if self._format() < FORMAT_VERSION:
                self.go_on_with_a_copy()
                self._migrate()
        with suppress(OSError):
            make_private(self.root)
            keep_reserve(self.root)

    def _connect(self) -> Connection:
        try:
            return self._engine.connect()
        except exc.DatabaseError as error:
            if _code(error) not in _CANNOT_WRITE or not (self.root / CATALOGUE).exists():
                raise
            return self._reader.connect()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exc.DatabaseError as error:
            if (code := _code(error)) not in _REMEDIES:
                raise
            if code == sqlite3.SQLITE_CANTOPEN:  # SQLite does not say why, and the system does
                os.scandir(self.root).close()
            kind = NotWritableError if code in _CANNOT_WRITE else LapError
            raise kind(self._failure(str(error.orig), _REMEDIES[code])) from error

    def _failure(self, cause: str, remedy: str) -> str:
        return f"Cannot use {self.root / CATALOGUE}: {cause}. {remedy}."

    def _format(self) -> int:
        """The catalogue's format, which is 0 while it is empty. A newer one is refused."""
        with self._connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return 0
            query = "SELECT version_num FROM alembic_version"
            version = int(connection.exec_driver_sql(query).scalar_one())
        if version > FORMAT_VERSION:
            raise LapError(
                f"The workspace {self.root} has format {version}, and this LAP Studio reads up to "
                f"{FORMAT_VERSION}. Upgrade LAP Studio."
            )
        return version

    def _migrate(self) -> None:
        if (version := self._format()) < FORMAT_VERSION:
            from lap_core.workspace.migrations import migrate

            is_original = version and not self._scratch
            backup = self.root / f"catalogue-format-{version}.sqlite" if is_original else None
            migrate(self._writer, backup)


def _resolve(root: Path | str | None) -> Path:
    chosen = root or os.environ.get("LAP_WORKSPACE") or data_dir() / "workspace"
    return Path(chosen).expanduser().resolve()


def _code(error: Exception) -> int:
    """SQLite's result code, without its extended part."""
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
