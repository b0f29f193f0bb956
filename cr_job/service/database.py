"""The service's database: DBOS's queues, and the three tables here. It holds no lasting record.

GitLab's notes are the record of a merge request, so losing all of it only costs time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.dialects import postgresql, sqlite

from cr_core.errors import UsageError
from cr_job.service.settings import ServiceSettings

_SCHEMA_LOCK = 0x63726A6F62  # any number that all replicas agree on
_tables = sa.MetaData()

merge_requests = sa.Table(
    "cr_job_merge_requests",
    _tables,
    sa.Column("project_id", sa.BigInteger, primary_key=True),
    sa.Column("iid", sa.BigInteger, primary_key=True),
    sa.Column("project_path", sa.Text, nullable=False, server_default=""),
    sa.Column("written_at", sa.Double, nullable=False),
    # As GitLab described it when it was last queued; see records.Sighting.
    sa.Column("signature", sa.Text, nullable=False, server_default=""),
    sa.Column("updated_at", sa.Text, nullable=False, server_default=""),
    sa.Column("head_sha", sa.Text, nullable=False, server_default=""),
    # The last run that ended; see commit_status.subject_of.
    sa.Column("subject", sa.Text, nullable=False, server_default=""),
    sa.Column("was_reviewed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
    sa.Column("due_at", sa.Double, index=True),
    # Its head pipeline (0 for none) when a failed status was set; else NULL.
    sa.Column("blocked_pipeline", sa.BigInteger, index=True),
    # The knowledge base is behind while these differ.
    sa.Column("to_feed", sa.Text, nullable=False, server_default=""),
    sa.Column("fed", sa.Text, nullable=False, server_default=""),
)
sweeps = sa.Table(
    "cr_job_sweeps",
    _tables,
    sa.Column("root", sa.Text, primary_key=True),
    sa.Column("newest_update", sa.Text, nullable=False),
)
replicas = sa.Table(
    "cr_job_replicas",
    _tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("beat", sa.BigInteger, nullable=False),
    sa.Column("model_slots", sa.Integer, nullable=False),
)


class QueueInUse(UsageError):
    pass


@contextmanager
def open_database(settings: ServiceSettings) -> Iterator[sa.Engine]:
    opened = _postgres(settings.queue_url) if settings.queue_url else _sqlite(settings)
    with opened as engine:
        try:
            with engine.begin() as connection:
                if settings.queue_url:  # replicas start together
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
                _tables.create_all(connection)
        except sa.exc.DBAPIError as error:
            if settings.queue_url:
                raise UsageError(f"CR_QUEUE_URL: {error.orig}") from None
            advice = "it holds no lasting record, and may be deleted"
            raise UsageError(f"{settings.queue_file}: {error.orig}; {advice}") from None
        yield engine


def upsert(connection: sa.Connection, table: sa.Table, **values: Any) -> None:
    """Other columns keep their values, or in a new row take their defaults."""
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    insert = dialect.insert(table).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=values))


@contextmanager
def _postgres(url: str) -> Iterator[sa.Engine]:
    yield sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        connect_args={"connect_timeout": 10},
    )


@contextmanager
def _sqlite(settings: ServiceSettings) -> Iterator[sa.Engine]:
    file = settings.queue_file
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(file.with_suffix(".lock")).acquire(timeout=0)
        file.touch(mode=0o600)  # reports pass through it
    except Timeout:
        raise QueueInUse(
            f"another service is using {file}; replicas need PostgreSQL, in CR_QUEUE_URL"
        ) from None
    except OSError as error:
        raise UsageError(f"{error}; set XDG_DATA_HOME to a folder that can be written") from None
    engine = sa.create_engine(f"sqlite:///{file}", pool_size=20, connect_args={"timeout": 30})
    # Foreign keys are on in an engine that DBOS makes itself.
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON"
    sa.event.listen(engine, "connect", lambda db, _: db.executescript(pragmas))
    with lock:
        yield engine
