"""Checking a whole policy, every group's layer included, before it is merged."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import quote

from cr_core.errors import UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.policy.layout import Layout
from cr_job.engine.team_files import read_team_files
from cr_job.rules import Rule
from cr_job.team.layers import Team

MOST_LISTED = 1000  # groups or projects, among which the nearest name is looked for


class Remark(NamedTuple):
    outcome: Literal["invalid", "failed", "not run"]
    text: str


def read_every_layer(layout: Layout) -> tuple[list[Rule], list[Remark]]:
    """The policy's own rules, and what is wrong with its files. A company's fault is said once."""
    rules: dict[tuple[str, str], Rule] = {}
    remarks, read = [], set[str]()
    for group in layout.groups:
        try:
            files = read_team_files(Team.merged(layout.layers_for(group)))
        except UsageError as error:
            remarks += [Remark("invalid", line) for line in str(error).split("\n")]
            continue
        read |= {file.name for file in files.written}
        rules |= {(rule.origin, rule.id): rule for rule in files.rules.rules if not rule.pack}
        remarks += [Remark("failed", refusal.text("en")) for refusal in files.rules.refusals]
        remarks += [
            Remark("failed", f"{file.name} gives no rule; word each with must, never or 必须")
            for file in files.written
            if not file.rules
        ]
    if not any(remark.outcome == "invalid" for remark in remarks):
        cure = "if it is a standard, move it to standards/ or groups/<group path>/standards/"
        remarks += [
            Remark("not run", f"{name} is not read; {cure}")
            for name in (f"policy:{path}" for path in layout.other_prose)
            if name not in read
        ]
    if layout.has_own_folder:
        cure = "move to the top what every project should get"
        remarks.append(Remark("not run", f"policy:.review/ holds for this project alone; {cure}"))
    return list(rules.values()), list(dict.fromkeys(remarks))


def unknown_groups(layout: Layout, gitlab: GitLab | None) -> Iterator[Remark]:
    """A folder that is named after no group or project would apply to nothing."""
    folders = {group: folder for group, folder in layout.folders.items() if group}
    if not gitlab:
        if folders:
            cure = "set CR_GITLAB_URL and CR_GITLAB_TOKEN"
            yield Remark("not run", f"the names under groups/ were not looked up; {cure}")
        return
    for group, folder in folders.items():
        if _has_group(gitlab, group):
            continue
        project = gitlab.find(project_route(group))
        path = project.json()["path_with_namespace"] if project else None
        if not path:
            close = get_close_matches(group, _paths_near(gitlab, group), n=1)
            hint = f"; did you mean `{close[0]}`?" if close else ""
            cause = f"GitLab has no group or project {group} that the token can see{hint}"
            yield Remark("failed", f"policy:{folder}: {cause}")
        elif path.lower() != group:
            yield Remark("failed", f"policy:{folder}: this project is now {path}")


def _projects_route(group: str) -> str:
    return f"/groups/{quote(group, safe='')}/projects"


def _has_group(gitlab: GitLab, group: str) -> bool:
    return gitlab.find(_projects_route(group), per_page=1, simple="true") is not None


def _paths_near(gitlab: GitLab, group: str) -> set[str]:
    """Those as deep as it is, below the nearest group above it that exists."""
    above = group
    while (above := above.rpartition("/")[0]) and not _has_group(gitlab, above):
        pass
    if above:
        listed = gitlab.pages(_projects_route(above), include_subgroups="true", simple="true")
    else:
        listed = gitlab.pages("/projects", membership="true", simple="true")
    paths = (one["path_with_namespace"].lower().split("/") for one in islice(listed, MOST_LISTED))
    return {"/".join(parts[: group.count("/") + 1]) for parts in paths}
