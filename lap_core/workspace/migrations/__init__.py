"""Alembic migrations. Each revision's id is the workspace format that it leads to."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Engine, func, inspect, select, table

from lap_core.errors import LapError
from lap_core.files import atomic, flush_to_disk

SCRIPTS = Path(__file__).parent
_COMPUTED_AGAIN = {"derived", "events"}  # the tables that a migration may thin out


def migrate(engine: Engine, backup: Path | None) -> None:
    """Bring the catalogue to the latest format in one transaction, or leave it as it was."""
    with engine.connect() as connection:
        driver = connection.connection.driver_connection
        assert driver
        connection.detach()  # its foreign keys are switched off, so nobody may use it afterwards
        if backup:
            with atomic(backup) as partial:
                partial.touch(mode=0o600)
                driver.execute("VACUUM INTO ?", [str(partial)])
                flush_to_disk(partial)
        # SQLite alters a table by dropping it, which would delete every row that refers to it.
        driver.execute("PRAGMA foreign_keys = OFF")
        with connection.begin():
            counts, last_ids = _row_counts(connection), _last_ids(connection)
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
            command.upgrade(config, "head")
            _refuse_losses(connection, counts)
            for name, last_id in last_ids.items():  # a rebuilt table forgets removed rows' ids
                connection.exec_driver_sql(
                    "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last_id, name)
                )


def _row_counts(connection: Connection) -> dict[str, int]:
    return {
        name: connection.execute(select(func.count()).select_from(table(name))).scalar_one()
        for name in inspect(connection).get_table_names()
    }


def _last_ids(connection: Connection) -> dict[str, int]:
    if not inspect(connection).has_table("sqlite_sequence"):
        return {}
    rows = connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence")
    return {row.name: row.seq for row in rows}


def _refuse_losses(connection: Connection, before: dict[str, int]) -> None:
    after = _row_counts(connection)
    losses = [
        f"leave {after.get(name, 0):,} of the {count:,} rows of '{name}'"
        for name, count in before.items()
        if after.get(name, 0) < count and name not in _COMPUTED_AGAIN
    ]
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        losses.append(f"cut rows of '{orphan.table}' off from '{orphan.parent}'")
    if losses:
        raise LapError(
            f"The workspace was not upgraded, since that would {losses[0]}. Nothing has changed. "
            "Go on with the earlier LAP Studio, and report this fault."
        )
