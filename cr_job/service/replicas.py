"""Replicas of the service: who is alive, and each one's part of the limit on model requests."""

import logging
import time

import sqlalchemy as sa

from cr_job.service import metrics
from cr_job.service.database import replicas, upsert
from cr_job.service.queues import Queues
from cr_job.service.reviewer_process import ReviewerProcess

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SILENT_SECONDS = 20.0  # after which a replica counts as gone
LEFT = -1  # the `beat` of one that stopped in good order


class Replica:
    def __init__(
        self,
        name: str,
        engine: sa.Engine,
        queues: Queues,
        reviewer: ReviewerProcess,
        model_slots: int,
    ) -> None:
        self._name, self._engine, self._queues = name, engine, queues
        self._reviewer, self._all_slots = reviewer, model_slots
        self._beat = self._claimed = 0
        self._beat_at = time.monotonic()
        # Each one's last beat, and when we first saw it: the machines' clocks need not agree.
        self._seen: dict[str, tuple[int, float]] = {}

    @property
    def is_in_touch(self) -> bool:
        """If not, the others are about to take over its work."""
        return time.monotonic() - self._beat_at < SILENT_SECONDS * 0.75

    def join(self) -> None:
        """Call it before any task is taken, or nobody would know to take that task over."""
        self._claim(0)

    def beat(self) -> None:
        others = self._live_others()
        names = sorted([self._name, *others])
        each, spare = divmod(max(self._all_slots, len(names)), len(names))
        wanted = each + (names.index(self._name) < spare)
        # Claimed first and checked afterwards, so two replicas cannot both take the same slots.
        if wanted > self._claimed:
            self._claim(wanted)
            others = self._live_others()
        free = max(self._all_slots, len(names)) - sum(others.values())
        limit = max(0, min(wanted, free))
        in_use = self._reviewer.set_model_slots(limit)
        metrics.model_requests.set(in_use)
        self._claim(max(limit, in_use))
        self._beat_at = time.monotonic()

    def leave(self) -> None:
        with self._engine.begin() as connection:
            upsert(connection, replicas, name=self._name, beat=LEFT, model_slots=0)

    def _claim(self, slots: int) -> None:
        self._beat += 1
        with self._engine.begin() as connection:
            upsert(connection, replicas, name=self._name, beat=self._beat, model_slots=slots)
        self._claimed = slots

    def _live_others(self) -> dict[str, int]:
        """The slots that each has claimed. Those that are gone are taken over."""
        with self._engine.connect() as connection:
            rows = connection.execute(replicas.select().where(replicas.c.name != self._name)).all()
        now, live = time.monotonic(), {}
        # While we could not reach the database, neither could we see the others beat.
        earlier, self._seen = self._seen if self.is_in_touch else {}, {}
        for name, beat, slots in rows:
            last, since = earlier.get(name, (None, now))
            since = since if last == beat else now
            if beat == LEFT or now - since > SILENT_SECONDS:
                self._take_over(name)
            else:
                self._seen[name], live[name] = (beat, since), slots
        return live

    def _take_over(self, name: str) -> None:
        if count := self._queues.take_over(name):
            log.info("replica %s is gone; its %d tasks are queued again", name, count)
        with self._engine.begin() as connection:
            connection.execute(replicas.delete().where(replicas.c.name == name))
