"""The policy as one run sees it: at one commit, or as its folder was when it was read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cr_core.errors import UsageError
from cr_core.git.repository import Repository
from cr_core.hashing import digest
from cr_core.policy.folder import folder_files
from cr_core.policy.layer import Layer
from cr_core.policy.layout import Layout
from cr_core.policy.location import PolicyProject, locate
from cr_core.settings import Settings

if TYPE_CHECKING:
    from cr_core.gitlab.client import GitLab

_last_read: dict[str, Layout] = {}  # by this process


@dataclass(frozen=True)
class Policy:
    name: str
    revision: str  # it changes whenever a file does
    layout: Callable[[], Layout]  # a run that finds its stored review current needs no file


def current_policy(settings: Settings, gitlab: "GitLab | None" = None) -> Policy | None:
    """None only if CR_POLICY is not set. One that cannot be read is an error."""
    if settings.policy is None:
        return None
    location = locate(settings.policy, settings.server_url)
    if isinstance(location, Path) and settings.ci.merge_request_iid:
        checkout = Repository.containing(Path.cwd())
        if checkout and location.resolve().is_relative_to(checkout.root):
            raise UsageError(
                f"CR_POLICY: {location} is in the merge request's checkout, so the merge request "
                "could change it; use a project, or a folder elsewhere"
            )
    return policy_at(location, settings, gitlab)


def policy_at(
    location: PolicyProject | Path, settings: Settings, gitlab: "GitLab | None" = None
) -> Policy:
    if isinstance(location, PolicyProject):
        # python-gitlab is slow to load, and a local review may not need it.
        from cr_core.gitlab.client import GitLab
        from cr_core.gitlab.policy_project import current_commit, layout_at

        if not settings.gitlab_token:
            raise UsageError(
                f"reading the policy {location.path} takes CR_GITLAB_TOKEN, which is not set. "
                f"For a folder, set CR_POLICY to ./{location.path}"
            )
        gitlab = gitlab or GitLab(settings)
        commit = current_commit(gitlab, location)
        return Policy(
            location.path, commit, cache(partial(layout_at, gitlab, location.path, commit))
        )
    if not location.is_dir():
        raise UsageError(
            f"the policy {location} is not a folder. A project is named as group/project, and "
            "takes CR_GITLAB_URL and CR_GITLAB_TOKEN"
        )
    files = folder_files(location)
    hashes = sorted((path, hashlib.sha256(content).hexdigest()) for path, content in files.items())
    layout = Layout(str(location), files, None)
    return Policy(str(location), digest(*hashes), lambda: layout)


def layers_of(policy: Policy | None, project: str) -> tuple[Layer, ...]:
    if policy is None:
        return ()
    layout = _last_read["layout"] = policy.layout()
    return layout.layers_for(project)


def last_read_layers(project: str) -> tuple[Layer, ...]:
    """They may be stale or faulty, so they can only say in which language to report a failure."""
    return _last_read["layout"].unchecked_layers_for(project) if _last_read else ()
