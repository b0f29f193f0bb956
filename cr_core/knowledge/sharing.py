"""Entries that many projects see: a group's, and the shared ones.

A snapshot is one project's, so with snapshots these entries are kept in a project that is their
home. A group's home is inside that group, so that it has no readers whom the group lacks.
"""

import re

from cr_core.errors import UsageError
from cr_core.knowledge.entry import SHARED
from cr_core.policy.location import PolicyProject, locate
from cr_core.settings import Settings

# The shared entries in their home. SHARED, in every snapshot, has the shipped seeds.
EVERY_GROUP = "(every group)"
_PATH = r"\w[\w.-]*(?:/[\w.-]+)*"
_HOME = re.compile(rf"(?:(?P<group>{_PATH})/?=)?(?P<project>{_PATH}/[\w.-]+)/?")


def group_scope(group: str) -> str:
    """It stands in for a project, and no project has such a path."""
    return f"{group.lower()}/*"


def group_of(scope: str) -> str | None:
    return scope.removesuffix("/*") if scope.endswith("/*") else None


def is_for_many(scope: str) -> bool:
    return scope in (SHARED, EVERY_GROUP) or group_of(scope) is not None


def group_scopes(project: str) -> list[str]:
    """Of the groups above it, the nearest first."""
    parts = project.split("/")
    return [group_scope("/".join(parts[:depth])) for depth in range(len(parts) - 1, 0, -1)]


def homes(settings: Settings) -> dict[str, str]:
    """By scope: CR_KB_SHARED's. The shared entries are otherwise in the policy's project."""
    found = {}
    for item in re.findall(r"[^\s,]+", re.sub(r"\s*=\s*", "=", settings.kb_shared)):
        if not (home := _HOME.fullmatch(item)):
            raise UsageError(f"CR_KB_SHARED: `{item}` is not like group=group/project")
        scope = group_scope(home["group"]) if home["group"] else EVERY_GROUP
        if scope in found:
            whose = home["group"] or "the shared entries; write a group's as group=group/project"
            raise UsageError(f"CR_KB_SHARED names two projects for {whose}")
        if home["group"] and scope not in group_scopes(home["project"]):
            raise UsageError(f"CR_KB_SHARED: {home['project']} is not inside {home['group']}")
        found[scope] = home["project"]
    policy = locate(settings.policy, settings.server_url) if settings.policy else None
    return ({EVERY_GROUP: policy.path} if isinstance(policy, PolicyProject) else {}) | found
