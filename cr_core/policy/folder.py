"""Which of a policy's files are read, and reading them from a folder."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cr_core.errors import UsageError
from cr_core.policy.layer import OWN_FOLDER
from cr_core.policy.layout import GROUPS

MAX_FILES = 10_000
MAX_BYTES = 50_000_000
_MAY_HOLD_A_MISTAKE = (f"{GROUPS}/", OWN_FOLDER.rstrip("/"))

Listed = tuple[str, int, Callable[[], bytes]]  # a file's path, its size, and a way to read it


def is_passed_over(path: str) -> bool:
    """Hidden files are, but a `.review/` may be a mistake, and is kept so as to be reported."""
    hidden = [part for part in path.split("/") if part.startswith((".", "~$"))]
    return bool(hidden) and not (hidden == [".review"] and path.startswith(_MAY_HOLD_A_MISTAKE))


def read_within_limits(name: str, listed: Iterable[Listed]) -> dict[str, bytes]:
    files, total = dict[str, bytes](), 0
    for path, size, read in listed:
        total += size
        if len(files) == MAX_FILES or total > MAX_BYTES:
            raise UsageError(
                f"the policy {name} is over the limit of {MAX_FILES:,} files or "
                f"{MAX_BYTES // 10**6} MB; give it a project or a folder of its own"
            )
        files[path] = read()
    return files


def folder_files(root: Path) -> dict[str, bytes]:
    """Links are followed: Kubernetes mounts a ConfigMap's files as links."""

    def refuse(error: OSError) -> None:
        raise error

    def listed() -> Iterator[Listed]:
        for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
            inside = Path(folder).relative_to(root)
            folders[:] = [one for one in folders if not is_passed_over((inside / one).as_posix())]
            for path in ((inside / name).as_posix() for name in names):
                if not is_passed_over(path):
                    yield path, (root / path).stat().st_size, (root / path).read_bytes

    try:
        return read_within_limits(str(root), listed())
    except OSError as error:
        raise UsageError(f"cannot read the policy: {error.filename}: {error.strerror}") from error
