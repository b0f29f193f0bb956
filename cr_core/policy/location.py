"""What CR_POLICY names: a folder, or a project on GitLab."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cr_core.errors import UsageError

_PROJECT = re.compile(r"(?P<path>\w[\w.-]*(?:/[\w.-]+)+?)(?:\.git)?/?(?:@(?P<ref>\S+))?")


class PolicyProject(NamedTuple):
    path: str
    ref: str  # HEAD is the default branch


def locate(name: str, server_url: str | None) -> PolicyProject | Path:
    """It never looks at the disk: a merge request could add a folder that is named as a project."""
    if not (name := name.strip()):
        raise UsageError("CR_POLICY is blank; name a project or a folder, or unset it")
    if is_url := "://" in name:
        if not (server_url and name.lower().startswith(f"{server_url.lower()}/")):
            raise UsageError(
                "CR_POLICY is an address that is not on CR_GITLAB_URL, the only GitLab that the "
                "token is sent to"
            )
        name = unquote(name[len(server_url) + 1 :])
    if server_url and "/-/" not in name and (project := _PROJECT.fullmatch(name)):
        return PolicyProject(project["path"], project["ref"] or "HEAD")
    if is_url:
        raise UsageError(f"CR_POLICY: `{name}` is not like group/project or group/project@branch")
    return Path(name).expanduser()
