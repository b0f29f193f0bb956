"""The store that a command works on: the one in the settings, or a copy of a snapshot."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from cr_core.settings import Settings
from kb_builder.store.publish import snapshot_store

Purpose = Literal["read", "write", "forget"]


def working_store(
    settings: Settings, project: str, purpose: Purpose = "write"
) -> AbstractContextManager[Settings]:
    """With snapshots, the project's newest; `project` is a real one even to write SHARED entries.

    A change is published when the block ends. To forget is also to delete the older snapshots.
    """
    if settings.kb or not settings.kb_snapshots:
        return nullcontext(settings)
    return snapshot_store(
        settings, project, publishes=purpose != "read", keeps_older=purpose != "forget"
    )
