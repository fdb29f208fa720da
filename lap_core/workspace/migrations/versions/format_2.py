"""Format 2: cameras, marks, events and evaluations get tables, and streams get a type."""

import json
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _create_tables()
    op.add_column("videos", sa.Column("camera_id", sa.Integer()))
    op.add_column("videos", sa.Column("started_at", sa.DateTime()))
    op.add_column("videos", sa.Column("utc_offset_s", sa.Integer()))
    op.add_column("videos", sa.Column("is_overwritten", sa.Boolean()))
    _move_cameras()
    _move_marks()
    _move_evaluations()
    _convert_videos()
    op.drop_index("ix_videos_stem", "videos")
    with op.batch_alter_table("videos", table_kwargs={"sqlite_autoincrement": True}) as videos:
        for name in ("scene", "start_time", "marks", "is_renamed"):
            videos.drop_column(name)
        videos.alter_column("is_overwritten", nullable=False)
        videos.create_foreign_key("fk_videos_camera", "cameras", ["camera_id"], ["id"])
    op.create_index("ix_videos_name", "videos", ["dataset_id", "name"])
    op.create_index("ix_videos_source", "videos", ["dataset_id", "source"])
    op.create_index("ix_videos_camera", "videos", ["camera_id", "started_at"])
    op.create_index("ix_videos_label", "videos", ["label", "split", "duration_s"])
    _create_event_tables()


def _create_tables() -> None:
    _create(
        "cameras",
        _reference("dataset_id", "datasets"),
        sa.Column("name", sa.String(), nullable=False),
        sa.UniqueConstraint("dataset_id", "name"),
    )
    _create(
        "marks",
        _reference("video_id", "videos", index=True),
        *_required(sa.Integer(), "place", "start_frame", "end_frame"),
        *_required(sa.String(), "label", "note"),
        sa.Column("made_at", sa.DateTime()),
    )
    _create(
        "evaluations",
        sa.Column("kind", sa.String(), nullable=False, index=True),
        *_required(sa.String(), "title"),
        *_required(sa.JSON(), "arguments"),
        sa.Column("inputs", sa.JSON()),
        *_required(sa.DateTime(), "made_at"),
        *_required(sa.JSON(), "figures"),
    )


def _create_event_tables() -> None:
    """They start empty of scores, which the stored streams give again without any analysis."""
    op.execute("DELETE FROM derived WHERE subject LIKE 'summary/%'")
    _create(
        "summaries",
        _reference("video_id", "videos", unique=True),
        *_required(sa.Integer(), "dataset_id", "edition"),
        *_required(sa.String(), "version"),
        sa.Column("problem", sa.String()),
        sa.Column("is_fault", sa.Boolean(), index=True),
        sa.Column("threshold", sa.Double()),
        sa.Column("peak_score", sa.Double()),
        sa.Column("peak", sa.JSON()),
        sa.Column("event_count", sa.Integer()),
        sa.Column("sparkline", sa.LargeBinary()),
        sa.Column("reasons", sa.JSON()),
        sa.Column("rows", sa.LargeBinary()),
        sa.Index("ix_summaries_version", "dataset_id", "version"),
    )
    op.execute(
        "INSERT INTO summaries (video_id, dataset_id, edition, version) "
        "SELECT id, dataset_id, 0, '' FROM videos"
    )
    _create(
        "events",
        _reference("video_id", "videos"),
        *_required(sa.Integer(), "dataset_id", "start_frame", "end_frame", "peak_frame"),
        *_required(sa.Integer(), "peak_video_id", "peak_at_frame"),
        *_required(sa.Double(), "level", "start_s", "end_s", "score", "peak_at_s", "doubt"),
        *_required(sa.String(), "version", "prompt", "category", "state", "note"),
        sa.Column("or_category", sa.String()),
        sa.Column("later_pieces", sa.JSON()),
        sa.Column("box", sa.JSON()),
        sa.Column("started_at", sa.DateTime()),
        sa.Column("ended_at", sa.DateTime()),
        sa.Index("ix_events_queue", "level", "state", "score"),
        sa.Index("ix_events_prompt", "level", "prompt", "state", "score"),
        sa.Index("ix_events_category", "level", "category"),
        sa.Index("ix_events_video", "video_id", "level"),
        sa.Index(
            "ix_events_crossing", "dataset_id", sqlite_where=sa.text("later_pieces IS NOT NULL")
        ),
    )


def _create(name: str, *parts: Any) -> None:
    key = sa.Column("id", sa.Integer(), primary_key=True)
    op.create_table(name, key, *parts, sqlite_autoincrement=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _reference(name: str, table: str, **options: Any) -> sa.Column[int]:
    target = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), target, nullable=False, **options)


def _move_cameras() -> None:
    op.execute(
        "INSERT INTO cameras (dataset_id, name) "
        "SELECT DISTINCT dataset_id, scene FROM videos WHERE scene != '' ORDER BY 1, 2"
    )
    op.execute(
        "UPDATE videos SET camera_id = "
        "(SELECT id FROM cameras WHERE dataset_id = videos.dataset_id AND name = videos.scene)"
    )


def _move_marks() -> None:
    """A mark's time is that of the last change that gave it. One from a file has none."""
    op.execute("""
        INSERT INTO marks (video_id, place, start_frame, end_frame, label, note, made_at)
        SELECT videos.id, mark.key,
            json_extract(mark.value, '$.start_frame'), json_extract(mark.value, '$.end_frame'),
            json_extract(mark.value, '$.label'), json_extract(mark.value, '$.note'),
            (SELECT max(made_at) FROM changes
                WHERE video_id = videos.id AND field = 'mark' AND json("after") = json(mark.value))
        FROM videos, json_each(videos.marks) AS mark ORDER BY videos.id, mark.key
    """)


def _move_evaluations() -> None:
    """The figures pass through Python, since SQLite's own JSON functions may refuse a NaN."""
    connection = op.get_bind()
    jobs = "SELECT id, kind, title, arguments, result, created_at FROM jobs WHERE state = 'done'"
    query = f"{jobs} AND kind IN ('evaluate', 'experiment') ORDER BY id"
    for job in connection.exec_driver_sql(query).all():
        if figures := json.loads(job.result or "null"):
            inputs = json.dumps(figures.pop("inputs", None))
            connection.exec_driver_sql(
                "INSERT INTO evaluations (kind, title, arguments, inputs, figures, made_at) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (job.kind, job.title, job.arguments, inputs, json.dumps(figures), job.created_at),
            )
            connection.exec_driver_sql("UPDATE jobs SET result = NULL WHERE id = ?", (job.id,))


def _convert_videos() -> None:
    connection = op.get_bind()
    query = "SELECT id, path, source, start_time, streams FROM videos"
    for video in connection.exec_driver_sql(query).all():
        streams = {name: _typed(stream) for name, stream in json.loads(video.streams).items()}
        is_overwritten = video.source is not None and video.path.endswith(f"@{video.id}")
        connection.exec_driver_sql(
            "UPDATE videos SET streams = ?, is_overwritten = ?, started_at = ?, utc_offset_s = ? "
            "WHERE id = ?",
            (json.dumps(streams), is_overwritten, *_in_utc(video.start_time), video.id),
        )


def _typed(stream: dict[str, Any]) -> dict[str, Any]:
    """Format 1 told a stream's kind by its keys and by its file's name."""
    origin = "import" if "rows" in stream else "footage"
    return stream | {"origin": origin, "every_snippet": stream["file"].endswith("-all.npy")}


def _in_utc(start_time: str | None) -> tuple[str | None, int | None]:
    if not start_time:
        return None, None
    offset = (start := datetime.fromisoformat(start_time)).utcoffset()
    utc = start.replace(tzinfo=None) - (offset or timedelta())
    offset_s = None if offset is None else round(offset.total_seconds())
    return utc.isoformat(" ", "microseconds"), offset_s
