"""Working through projects, so that one's failure does not keep the others from their turn."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from cr_core.errors import Error, ExitCode

log = logging.getLogger(__name__)


class OutOfTime(Error):
    def __init__(self) -> None:
        super().__init__("the job's time is nearly up; what was read is saved, so run it again")


class EachProject:
    """Leaving its block raises an error that names every project that failed."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.failures: dict[str, Error] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind or not self.failures:
            return
        names, first = ", ".join(self.failures), next(iter(self.failures.values()))
        failed = f"{len(self.failures)} of {self._count} projects failed"
        summary = Error(f"{failed}: {names} (the first: {first})")
        summary.exit_code = ExitCode(max(error.exit_code for error in self.failures.values()))
        raise summary

    @contextmanager
    def project(self, project: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._count == 1 or isinstance(error, OutOfTime):
                raise
            is_bug = not isinstance(error, Error)
            log.error("%s: %s", project, error, exc_info=is_bug)
            self.failures[project] = error if isinstance(error, Error) else Error(repr(error))
