"""The numbered Lite databases in a project's folder, each of which replaces the one before."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cr_core.knowledge.store.integrity import seal
from cr_core.knowledge.store.milvus import Database, open_lite


def numbered(folder: Path, part: str, generation: int) -> Path:
    return folder / f"{part}-{generation:010}.db"


def newest_of(folder: Path, part: str) -> Path | None:
    names = (name for name in _listing(folder) if re.fullmatch(rf"{part}-\d{{10}}\.db", name))
    return max((folder / name for name in names), default=None)


def _listing(folder: Path) -> list[str]:
    """Unlike a glob, this fails on a folder that may not be read."""
    return [path.name for path in folder.iterdir()] if folder.exists() else []


@contextmanager
def next_generation(folder: Path, part: str, generation: int) -> Iterator[Database]:
    """A database that takes its predecessors' place, in one rename, when the block ends."""
    draft, target = folder / "draft.db", numbered(folder, part, generation)
    shutil.rmtree(draft, ignore_errors=True)
    with open_lite(draft) as database:
        yield database
    seal(draft)
    for file in filter(Path.is_file, draft.rglob("*")):  # on disk before the old one goes
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
    draft.rename(target)
    for old in set(folder.glob(f"{part}-*.db")) - {target}:
        shutil.rmtree(old.rename(draft))  # renamed first, so that a reader can tell


def copy_newest(folder: Path, part: str, target: Path) -> bool:
    while newest := newest_of(folder, part):
        try:
            _copy(newest, target)
        except OSError:
            if newest.exists():
                raise
        if newest.exists():
            return True
        shutil.rmtree(target, ignore_errors=True)  # it was replaced while it was copied
    return False


def _copy(source: Path, target: Path) -> None:
    """Without permissions: the copy of a read-only folder has to be writable."""
    target.mkdir(parents=True)
    for path in source.iterdir():
        (_copy if path.is_dir() else shutil.copyfile)(path, target / path.name)
