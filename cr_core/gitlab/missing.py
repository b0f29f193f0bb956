"""The errors for a project or a group that GitLab does not have, with the nearest that it has."""

from contextlib import suppress
from itertools import islice

from cr_core.errors import Error, UsageError
from cr_core.gitlab.client import GitLab
from cr_core.text.nearest import did_you_mean, groups_of

_MOST_LISTED = 1000


class NoSuchProject(UsageError):
    pass


def no_such_project(gitlab: GitLab, project: str, detail: str) -> NoSuchProject:
    others = [path for path in _own_projects(gitlab) if path.lower() != project.lower()]
    hint = did_you_mean(project, others) or "; give its full path, such as group/name"
    return NoSuchProject(f"GitLab has no project {project} {detail}{hint}")


def no_such_group(gitlab: GitLab, group: str) -> UsageError:
    hint = did_you_mean(group, groups_of(_own_projects(gitlab)) - {group})
    return UsageError(f"GitLab has no group {group} that the token may read{hint}")


def _own_projects(gitlab: GitLab) -> list[str]:
    with suppress(Error):
        listed = gitlab.pages("/projects", membership=True, simple=True)
        return [project["path_with_namespace"] for project in islice(listed, _MOST_LISTED)]
    return []
