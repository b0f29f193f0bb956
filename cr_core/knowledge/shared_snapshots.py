"""Opening, for one project, the entries that other projects' snapshots hold for it."""

import logging
from contextlib import ExitStack

from cr_core.errors import GitLabError, KnowledgeError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.knowledge.opener import Opener, OpenIndex
from cr_core.knowledge.sharing import EVERY_GROUP, group_scopes, homes
from cr_core.settings import Settings

log = logging.getLogger(__name__)

_VISIBILITIES = ("private", "internal", "public")


def open_homes(
    settings: Settings, project: str, opener: Opener, stack: ExitStack
) -> dict[str, OpenIndex]:
    """By scope. A home's own threads, and other groups' entries, are never opened."""
    indexes, home_of = dict[str, OpenIndex](), homes(settings)
    for scope in (*group_scopes(project), EVERY_GROUP):
        if not (home := home_of.get(scope)):
            continue
        if scope != EVERY_GROUP and _is_more_visible(settings, project, home):
            log.warning("%s is more visible than %s, so it gets none of its entries", project, home)
        elif folder := stack.enter_context(opener.snapshot(settings, home)):
            unpacked = settings.model_copy(update={"kb": str(folder)})
            indexes |= stack.enter_context(opener.indexes(unpacked, [scope]))
    return indexes


def _is_more_visible(settings: Settings, project: str, home: str) -> bool:
    """Comments quote entries, so they would reach people who cannot read the home."""
    gitlab = GitLab(settings)
    try:
        own, homes_own = (gitlab.get(project_route(p))["visibility"] for p in (project, home))
    except GitLabError as error:
        raise KnowledgeError(f"cannot read {home}, which CR_KB_SHARED names: {error}") from error
    return _VISIBILITIES.index(own) > _VISIBILITIES.index(homes_own)
