"""Many projects on the GitLab test server, for the price of one: they are copies of it.

paths = [f"acme/team-{n % 10}/app-{n}" for n in range(200)]
projects = add_fleet(gitlab, folder, paths, {"a.py": "x = 1\\n"}, [{"a.py": "x = 2\\n"}] * 3, 500)
"""

import shutil
from dataclasses import replace
from pathlib import Path

from tests.repos import Files, Repo
from tests.servers.gitlab import GitLabServer, Project
from tests.servers.gitlab_mr import MergeRequest, Version


def add_fleet(
    gitlab: GitLabServer, folder: Path, paths, files: Files, changes: list[Files], mrs: int
) -> list[Project]:
    """`mrs` merge requests in all, dealt in turn. A project's nth makes the nth of `changes`."""
    original = Repo.create(folder / "original")
    base, versions = original.commit(files), []
    for iid, change in enumerate(changes, start=1):
        original.git("branch", f"feature-{iid}")
        head = original.commit_to(f"feature-{iid}", change, f"Change {iid}")
        original.git("update-ref", f"refs/merge-requests/{iid}/head", head)
        versions.append(Version(0, original, base, base, head, ""))
    original.git("gc", "--quiet")
    projects = [
        gitlab.add_project(Repo(shutil.copytree(original.path, folder / path)), path)
        for path in paths
    ]
    for number in range(mrs):
        index, place = divmod(number, len(projects))
        project, iid, now = projects[place], index + 1, gitlab.now()
        names = (project.member("author"), f"feature-{iid}", "main")
        mr = MergeRequest(project, project, gitlab.next_id(), iid, *names, now, updated_at=now)
        version = replace(versions[index], id=gitlab.next_id(), repo=project.repo, created_at=now)
        version.files = versions[index].files
        mr.versions.append(version)
        project.mrs.append(mr)
        gitlab.hooks.merge_request(mr, mr.author, "open")
    return projects
