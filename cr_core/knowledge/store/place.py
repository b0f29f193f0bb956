"""Where the settings put the store. Unlike backends.py, this loads no Milvus."""

import os
from pathlib import Path

from cr_core.settings import Settings


def is_server(settings: Settings) -> bool:
    return "://" in (settings.kb or "")


def uses_snapshots(settings: Settings) -> bool:
    return bool(settings.kb_snapshots and not settings.kb)


def store_folder(settings: Settings) -> Path:
    return Path(settings.kb).expanduser() if settings.kb else settings.data_dir / "kb"


def can_write(folder: Path) -> bool:
    """Or create it."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK)
