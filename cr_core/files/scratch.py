"""Temporary folders for a process that runs long, and may be killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_LOCK = "in-use.lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder in `parent`. Those that killed processes have left there are deleted."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(parent / _LOCK):  # so that no folder is seen before it is locked
        for other in filter(Path.is_dir, parent.iterdir()):
            with suppress(Timeout), FileLock(other / _LOCK, blocking=False):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=parent))
        in_use = FileLock(folder / _LOCK, thread_local=False)
        in_use.acquire()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        in_use.release()
