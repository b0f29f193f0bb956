"""Project hooks that point at the service, for all the projects of a group."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cr_core.errors import GitLabError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_job.service.projects import Projects, allowed_projects

EVENTS = (
    "merge_requests_events",
    "note_events",
    "confidential_note_events",
    "emoji_events",
    "pipeline_events",
)
_ADDRESS_REFUSED = (
    "GitLab refuses the URL. If it is a private address, an administrator must allow it under "
    "Settings > Network > Outbound requests; and GitLab must be able to resolve its name"
)


class Outcome(NamedTuple):
    project: str
    text: str
    has_failed: bool = False


def install(
    gitlab: GitLab, group: Projects, allowed: Projects, url: str, secret: str, dry_run: bool
) -> Iterator[Outcome]:
    """A hook that is there is written again: GitLab does not tell which secret it has."""
    projects = {one["path_with_namespace"]: one["id"] for one in allowed_projects(gitlab, group)}
    name = ", ".join(group.globs)
    if not projects:
        raise UsageError(f"the token can see no project in {name}")
    if not (paths := [path for path in projects if not allowed.globs or allowed.allows(path)]):
        raise UsageError(f"no project of {name} is in CR_PROJECTS")
    for path in paths:
        try:
            yield Outcome(path, _install(gitlab, projects[path], url, secret, dry_run))
        except GitLabError as error:
            yield Outcome(path, _cause(error), has_failed=True)


def _cause(error: GitLabError) -> str:
    if error.status == 403:
        return "the token needs the Maintainer role there"
    return _ADDRESS_REFUSED if "invalid url" in str(error).lower() else str(error)


def missing_events(hook: dict[str, Any]) -> list[str]:
    """An older GitLab has no setting for some."""
    return [event for event in EVENTS if not hook.get(event, True)]


def is_disabled(hook: dict[str, Any]) -> bool:
    return bool(hook.get("alert_status", "executable") != "executable")


def _install(gitlab: GitLab, project_id: int, url: str, secret: str, dry_run: bool) -> str:
    route = f"{project_route(project_id)}/hooks"
    fields = {"url": url, "token": secret} | dict.fromkeys(EVENTS, True)

    def existing() -> list[Any]:
        return [hook for hook in gitlab.pages(route) if hook["url"].rstrip("/") == url]

    hooks = existing()
    if dry_run:
        return "would be renewed" if hooks else "would be added"
    if not hooks:
        new = fields | {"push_events": False}
        gitlab.patience.write_once(lambda: gitlab.post(route, new), existing)
        return "added"
    if is_disabled(gitlab.put(f"{route}/{hooks[0]['id']}", fields)):
        return "renewed, but GitLab has disabled it after failures: test it in Settings > Webhooks"
    return "renewed"
