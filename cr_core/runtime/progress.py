"""Progress on standard error: a bar in a terminal, heartbeat lines in a job log."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15.0


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self._started = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self.done += count

    def __str__(self) -> str:
        elapsed = time.monotonic() - self._started
        text = f"{self.label}: {self.done}/{self.total}, {timedelta(seconds=int(elapsed))} elapsed"
        if 0 < self.done < self.total:
            left = elapsed * (self.total - self.done) / self.done
            text += f", about {timedelta(seconds=round(left))} left"
        return text


@contextmanager
def progress(label: str, total: int) -> Iterator[Progress]:
    state, finished = Progress(label, total), threading.Event()
    show = _draw_bar if sys.stderr.isatty() else _log_heartbeats
    thread = threading.Thread(target=show, args=(state, finished), daemon=True)
    thread.start()
    try:
        yield state
    finally:
        finished.set()
        thread.join()


def _log_heartbeats(state: Progress, finished: threading.Event) -> None:
    while not finished.wait(HEARTBEAT_SECONDS):
        log.info("%s", state)
    if state.total:
        log.info("%s", state)


def _draw_bar(state: Progress, finished: threading.Event) -> None:
    from rich import console, progress

    columns = progress.BarColumn(), progress.TextColumn("{task.description}", markup=False)
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(str(state), total=state.total)
        while not finished.wait(0.2):
            bar.update(task, completed=state.done, total=state.total, description=str(state))
