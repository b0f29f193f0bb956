"""The issues that a merge request closes, as far as everyone who can see it may see them."""

from itertools import islice
from typing import Any

from cr_core.gitlab.client import GitLab, project_route
from cr_job.domain.change import Issue

MOST_ISSUES = 5
_MOST_LISTED = 100  # one page


def closing_issues(gitlab: GitLab, project_id: int, iid: int) -> list[Issue]:
    """GitLab lists what the token may see, which can be more than the summary's readers may."""
    route = project_route(project_id)
    listed = islice(gitlab.pages(f"{route}/merge_requests/{iid}/closes_issues"), _MOST_LISTED)
    issues = [issue for issue in listed if _is_open_to_project(issue, project_id)]
    if not (issues and _has_open_tracker(gitlab.get(route))):
        return []
    return [
        Issue(issue["web_url"], issue["title"], issue.get("description") or "")
        for issue in sorted(issues, key=lambda issue: issue["iid"])[:MOST_ISSUES]
    ]


def _is_open_to_project(issue: dict[str, Any], project_id: int) -> bool:
    """An external tracker's has only an id and a title. A banned user's is for administrators."""
    is_hidden = (issue.get("author") or {}).get("state") == "banned"
    is_own = issue.get("project_id") == project_id
    return is_own and issue.get("confidential") is False and not is_hidden


def _has_open_tracker(project: dict[str, Any]) -> bool:
    """A level of "private" means members only. Others may read a public project's jobs too."""
    level = project.get("issues_access_level")
    return level == "enabled" or level == project.get("visibility") == "private"
