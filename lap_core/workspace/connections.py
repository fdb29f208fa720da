"""How the catalogue is opened: for sharing between processes, or only to read it."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event

_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")


def shared_engine(catalogue: Path) -> Engine:
    """Connections for many readers and one writer. They need to create files beside it."""
    url = URL.create("sqlite", database=str(catalogue))
    engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    return engine


def reading_engine(catalogue: Path) -> Engine:
    """Connections that create no file, for a disk that is full or read-only.

    They take no lock either, so each is used once and is never kept.
    """

    def connect() -> sqlite3.Connection:
        # An immutable database ignores its log, which after a crash holds the latest commits.
        has_log = catalogue.with_name(f"{catalogue.name}-wal").exists()
        mode = "mode=ro&vfs=unix-none" if has_log else "immutable=1"
        connection = sqlite3.connect(f"{catalogue.as_uri()}?{mode}", uri=True)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `_begin` starts transactions, so that DDL is in them too
    for setting in _SETTINGS:
        connection.execute(f"PRAGMA {setting}")


def _begin(connection: Connection) -> None:
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
