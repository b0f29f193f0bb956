"""The projects that the service may touch: CR_PROJECTS."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from cr_core.errors import GitLabError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.text.globs import matches, valid_globs

_PATTERN = re.compile(r"!?[\w.*?\[\]/-]+", re.ASCII)


@dataclass(frozen=True)
class Projects:
    """Globs of whole paths. One that matches a group matches everything below it."""

    globs: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Projects":
        globs = valid_globs(re.sub(r"(?<![,{])\s+(?![,}])", ",", text.strip().lower()).split("\n"))
        for glob in globs:
            if not _PATTERN.fullmatch(glob):
                raise ValueError(f"`{glob}` is not a project's path or a glob such as shop/*")
        if all(glob.startswith("!") for glob in globs):
            raise ValueError("names no project; give paths or globs such as shop/*")
        return cls(tuple(globs))

    def allows(self, path: str) -> bool:
        path = path.lower()
        return matches(self._anchored(False), path) and not matches(self._anchored(True), path)

    def roots(self) -> list[str]:
        """The fewest groups or projects that hold all matches. "" is the whole instance."""
        fixed = {_fixed_part(glob) for glob in self._anchored(False)}
        if "" in fixed:
            return [""]
        return sorted(one for one in fixed if not any(one.startswith(f"{up}/") for up in fixed))

    def _anchored(self, excluded: bool) -> list[str]:
        """As in .gitignore, `api` alone would match anyone's project of that name."""
        chosen = (glob for glob in self.globs if glob.startswith("!") == excluded)
        return [f"/{glob.removeprefix('!').strip('/')}" for glob in chosen]


def _fixed_part(glob: str) -> str:
    names = glob.strip("/").split("/")
    return "/".join(takewhile(lambda name: not re.search(r"[*?\[]", name), names))


def merge_requests_under(gitlab: GitLab, root: str, **query: Any) -> list[Any]:
    """A person's namespace has no list of its own, so there it is the whole instance's."""
    for route in (_group_route(root), project_route(root)) if root else ():
        if (found := _all(gitlab, f"{route}/merge_requests", **query)) is not None:
            return found
    return list(gitlab.pages("/merge_requests", **query))


def allowed_projects(gitlab: GitLab, projects: Projects) -> list[Any]:
    """As GitLab describes them, less those that are archived."""
    found = {
        one["path_with_namespace"]: one
        for root in projects.roots()
        for one in _projects_under(gitlab, root)
        if not one.get("archived")
    }
    return [one for path, one in sorted(found.items()) if projects.allows(path)]


def _projects_under(gitlab: GitLab, root: str) -> Iterable[Any]:
    if root:
        in_group = _all(gitlab, f"{_group_route(root)}/projects", include_subgroups=True)
        if in_group is not None:
            return in_group
        if project := gitlab.find(project_route(root)):
            return [project.json()]
    return gitlab.pages("/projects", membership=True)


def _group_route(path: str) -> str:
    return f"/groups/{quote(path, safe='')}"


def _all(gitlab: GitLab, route: str, **query: Any) -> list[Any] | None:
    try:
        return list(gitlab.pages(route, **query))
    except GitLabError as error:
        if error.is_gone:
            return None
        raise
