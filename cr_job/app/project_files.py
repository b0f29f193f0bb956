"""Where `doctor` and `rules` read a project's own `.review/`."""

import time

from cr_core.git.project import current_project
from cr_core.git.trees import Tree, WorkTree
from cr_core.policy.layer import OWN_FOLDER
from cr_core.settings import Settings


def files_of(settings: Settings, project: str) -> Tree:
    """The files here. For another project than this one, its default branch on GitLab."""
    tree, here = WorkTree.here(), current_project(settings)
    is_here = here.lower() == project.lower() or (
        here == "local" and (tree.root / OWN_FOLDER).exists()
    )
    if is_here or not (settings.server_url and settings.gitlab_token):
        return tree
    # python-gitlab is slow to load.
    from cr_core.gitlab.client import GitLab
    from cr_job.forges.gitlab.change import ApiTree

    return ApiTree(GitLab(settings, deadline=time.monotonic()), project, "HEAD")
