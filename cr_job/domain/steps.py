"""The record of how each stage of a review went."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from cr_core.secrets import redact
from cr_job.domain.review import Step

log = logging.getLogger(__name__)

OUT_OF_TIME = "time ran out; the next run continues from here"
SUPERSEDED = "a newer push superseded this one, so nothing was posted"
NO_ROOM = "is too long for the context"
FETCH_STEP = "fetch"  # a review has it only if git could not fetch its commits


class Steps:
    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        """Stages that run once for each unit add up their time."""
        self._steps.setdefault(name, Step(name=name, status="success"))
        started = time.monotonic()
        try:
            yield
        finally:
            step = self._steps[name]
            seconds = round(step.seconds + time.monotonic() - started, 3)
            self._steps[name] = step.model_copy(update={"seconds": seconds})

    def note(self, name: str, status: Literal["degraded", "failed", "skipped"], cause: str) -> None:
        """The first failure stands, since later ones mostly follow from it."""
        step = self._steps.get(name, Step(name=name, status="success"))
        if step.status != "failed":
            self._steps[name] = step.model_copy(update={"status": status, "cause": redact(cause)})
            if status == "failed":
                log.warning("%s failed: %s", name, cause)

    def fail_if_none_has(self, name: str, cause: str) -> None:
        if not any(step.status == "failed" for step in self.all()):
            self.note(name, "failed", cause)

    def has_failed(self, name: str) -> bool:
        return name in self._steps and self._steps[name].status == "failed"

    def all(self) -> list[Step]:
        return list(self._steps.values())
