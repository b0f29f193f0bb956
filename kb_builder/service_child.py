"""The other end of cr_job/service/learning.py."""

import os
import pickle
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from cr_core.errors import Error, UsageError
from cr_core.files.scratch import scratch_folder
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.store.backends import open_store
from cr_core.runtime.process import prepare_process
from cr_core.settings import Settings, load_settings
from kb_builder.learning import DEFAULT_MINUTES
from kb_builder.refresh.run import RefreshOptions, feed, refresh


def _feed(settings: Settings, merge_requests: list[tuple[str, int]]) -> None:
    by_project = defaultdict(list)
    for project, iid in merge_requests:
        by_project[project].append(iid)
    feed(settings, by_project, frozenset())


def _nightly(settings: Settings, projects: list[str]) -> None:
    refresh(settings, projects, [], RefreshOptions(None, False, frozenset(), DEFAULT_MINUTES))


def _check_server(settings: Settings) -> None:
    try:
        with open_store(settings) as store, store.writing(SHARED):
            pass
    except UsageError as error:
        raise UsageError(f"the service must be able to write to CR_KB: {error}") from error


_TASKS: dict[str, Callable[..., Any]] = {
    "feed": _feed,
    "nightly": _nightly,
    "check_server": _check_server,
}


def _end_with_the_service() -> None:
    """At once: a store survives a killed writer, and the restarted service waits for its lock."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    prepare_process()
    load_settings()  # so that the log hides the same credentials as the service's
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what is printed goes to the log
    task, settings, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    failure = None
    try:
        with scratch_folder(settings.scratch_dir) as scratch:
            tempfile.tempdir = str(scratch)
            _TASKS[task](settings, *arguments)
    except Error as error:
        failure = error
    with answers:
        pickle.dump(failure, answers)


if __name__ == "__main__":
    main()
