"""The store that a command works on: the one in the settings, or a copy of a snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from cr_core.errors import KnowledgeError
from cr_core.gitlab.client import GitLab
from cr_core.gitlab.missing import NoSuchProject
from cr_core.gitlab.snapshots import Registry
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.settings import Settings
from kb_builder.store.publish import snapshot_store

Purpose = Literal["read", "write", "forget"]


@contextmanager
def working_store(
    settings: Settings, project: str, purpose: Purpose = "write"
) -> Iterator[Settings]:
    """With snapshots, the project's newest; `project` is a real one even to write SHARED entries.

    A change is published when the block ends. To forget is also to delete the older snapshots.
    """
    if uses_snapshots(settings):
        with snapshot_store(
            settings, project, publishes=purpose != "read", keeps_older=purpose != "forget"
        ) as private:
            yield private
        return
    yield settings
    if purpose == "forget" and settings.kb_snapshots is not False:
        _check_has_no_snapshot(settings, project)


def _check_has_no_snapshot(settings: Settings, project: str) -> None:
    with suppress(NoSuchProject):
        can_ask = settings.gitlab_token and settings.server_url
        if can_ask and Registry(settings, GitLab(settings), project).snapshots:
            raise KnowledgeError(
                f"it is forgotten in this store, but {project} also has snapshots, which were not "
                "changed. Run this again with CR_KB_SNAPSHOTS=true and without CR_KB; or, if they "
                "are no longer used, delete them in the package registry"
            )
