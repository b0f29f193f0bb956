"""What the service remembers of each merge request, to know when it needs another run."""

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from cr_core.hashing import digest
from cr_job.service.database import merge_requests, upsert
from cr_job.service.hooks import MrId

RETRY_SECONDS = (2, 10, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
KEPT_SECONDS = 30 * 24 * 3600
_SIGNED = (
    "state", "sha", "draft", "labels", "target_branch", "user_notes_count",
    "blocking_discussions_resolved",
)  # fmt: skip
_column = merge_requests.c


class Sighting(NamedTuple):
    """`updated_at` alone will not do: a note moves it at most once a minute."""

    signature: str
    updated_at: str

    @classmethod
    def of(cls, mr: Mapping[str, Any]) -> "Sighting":
        return cls(digest(*(mr.get(name) for name in _SIGNED)), mr["updated_at"])


class Record(NamedTuple):
    signature: str = ""
    updated_at: str = ""
    subject: str = ""
    was_reviewed: bool = False
    failures: int = 0
    due_at: float | None = None

    def is_behind(self, sighting: Sighting) -> bool:
        """A failed run edits its summary, which moves `updated_at`: that is no cause to retry."""
        is_touched = self.updated_at != sighting.updated_at and not self.failures
        return is_touched or self.signature != sighting.signature


class Unfed(NamedTuple):
    mr: MrId
    project_path: str
    to_feed: str


class Records:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, mr: MrId) -> Record:
        rows = self._select(*(_column[name] for name in Record._fields), where=_is(mr))
        return Record(*rows[0]) if rows else Record()

    def with_head(self, project_id: int, sha: str) -> list[int]:
        has_it = (_column.project_id == project_id) & (_column.head_sha == sha)
        return [iid for (iid,) in self._select(_column.iid, where=has_it)]

    def save(self, mr: MrId, **values: object) -> None:
        with self._engine.begin() as connection:
            upsert(connection, merge_requests, **mr._asdict(), written_at=time.time(), **values)

    def save_failure(self, mr: MrId, before: Record, **values: object) -> int | None:
        """The seconds until the next try, or None if only a new event will bring one."""
        failures, left = before.failures, (before.due_at or 0) - time.time()
        if failures and left > 0:  # an event brought this try, so it does not use up a retry
            self.save(mr, **values)
            return math.ceil(left)
        pause = RETRY_SECONDS[failures] if failures < len(RETRY_SECONDS) else None
        self.save(mr, failures=failures + 1, due_at=pause and time.time() + pause, **values)
        return pause

    def due(self) -> list[tuple[MrId, float]]:
        columns = _column.project_id, _column.iid, _column.due_at
        rows = self._select(*columns, where=_column.due_at <= time.time())
        return [(MrId(project_id, iid), due_at) for project_id, iid, due_at in rows]

    def clear_due(self, due: Iterable[tuple[MrId, float]]) -> None:
        """A time that has been set since `due` was read stays."""
        with self._engine.begin() as connection:
            for mr, due_at in due:
                same = merge_requests.update().where(_is(mr), _column.due_at == due_at)
                connection.execute(same.values(due_at=None))

    def blocked(self) -> list[tuple[MrId, int]]:
        """Each with the pipeline that has its failed status."""
        columns = _column.project_id, _column.iid, _column.blocked_pipeline
        rows = self._select(*columns, where=_column.blocked_pipeline.is_not(None))
        return [(MrId(project_id, iid), pipeline) for project_id, iid, pipeline in rows]

    def clear_blocked(self, mr: MrId, pipeline: int) -> None:
        """Another pipeline that has been saved since `blocked` was read stays."""
        with self._engine.begin() as connection:
            same = merge_requests.update().where(_is(mr), _column.blocked_pipeline == pipeline)
            connection.execute(same.values(blocked_pipeline=None))

    def unfed(self) -> list[Unfed]:
        columns = _column.project_id, _column.iid, _column.project_path, _column.to_feed
        rows = self._select(*columns, where=_column.to_feed != _column.fed)
        return [Unfed(MrId(project_id, iid), *rest) for project_id, iid, *rest in rows]

    def forget_old(self) -> None:
        is_old = _column.written_at < time.time() - KEPT_SECONDS
        with self._engine.begin() as connection:
            connection.execute(merge_requests.delete().where(is_old))

    def _select(self, *columns: Any, where: sa.ColumnElement[bool]) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(sa.select(*columns).where(where)))


def _is(mr: MrId) -> sa.ColumnElement[bool]:
    return (_column.project_id == mr.project_id) & (_column.iid == mr.iid)
