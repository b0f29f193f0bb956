"""Which projects there are, and what was probably meant by one that there is not."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from cr_core.errors import KnowledgeError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.knowledge.sharing import is_for_many
from cr_core.knowledge.store.backends import Folder, open_store
from cr_core.knowledge.store.place import store_folder, uses_snapshots
from cr_core.settings import Settings
from cr_core.text.nearest import did_you_mean, groups_of, is_likely_typo
from kb_builder.refresh.gitlab import group_projects

log = logging.getLogger(__name__)


def stored_projects(settings: Settings) -> list[str]:
    if not _has_store(settings):
        return []
    with open_store(settings) as store:
        return sorted((name for name in store.projects() if not is_for_many(name)), key=str.lower)


def has_project(settings: Settings, project: str) -> bool:
    if not _has_store(settings):
        return False
    with open_store(settings) as store:
        return store.has(project)


def _has_store(settings: Settings) -> bool:
    """The default one is made on first use. Any other that is missing is an error."""
    return bool(settings.kb) or Folder(store_folder(settings)).exists()


def projects_in(settings: Settings, groups: Sequence[str]) -> list[str]:
    """Those of the store. Snapshots are not in one place, so then they are GitLab's."""
    if uses_snapshots(settings):
        gitlab = GitLab(settings)
        return sorted({path for group in groups for path in _on_gitlab(gitlab, group)})
    stored = stored_projects(settings)
    for group in groups:
        if not any(is_in(project, group) for project in stored):
            hint = did_you_mean(group, {*groups_of(stored), *stored})
            hint = hint or "; run `kb-builder refresh --group`"
            raise UsageError(f"the knowledge base has no project in the group {group}{hint}")
    return [project for project in stored if any(is_in(project, group) for group in groups)]


def _on_gitlab(gitlab: GitLab, group: str) -> list[str]:
    if "/" in group and (project := gitlab.find(project_route(group))):
        return [project.json()["path_with_namespace"]]
    return group_projects(gitlab, group, datetime.fromtimestamp(0, UTC))


def is_in(project: str, group: str) -> bool:
    """A project's own path will do as its group."""
    return f"{project.lower()}/".startswith(f"{group.lower()}/")


def check_known(settings: Settings, project: str, only_typos: bool = False) -> None:
    """For a project that a person named. In a store that has none, nothing can be mistyped."""
    others = _others(settings, project)
    if others and (not only_typos or is_likely_typo(project, others)):
        hint = did_you_mean(project, others) or "; `kb-builder stats` lists its projects"
        raise UsageError(f"the knowledge base has no project {project}{hint}")


def warn_of_typo(settings: Settings, project: str) -> None:
    """For a command that may start a project."""
    with suppress(KnowledgeError):  # the store itself may be new
        if is_likely_typo(project, others := _others(settings, project)):
            log.warning("%s is new to the knowledge base%s", project, did_you_mean(project, others))


def _others(settings: Settings, project: str) -> list[str]:
    """The store's projects, if this is not among them. GitLab answers for snapshots."""
    if uses_snapshots(settings) or is_for_many(project) or has_project(settings, project):
        return []
    return stored_projects(settings)
