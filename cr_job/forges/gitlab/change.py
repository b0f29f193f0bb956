"""A merge request's files. GitLab's diff is preferred to git's: it decides where comments go."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from cr_core.errors import GitError, GitLabError, Setback, UsageError
from cr_core.git.diff import FileDiff, FileStatus, one_for_each_path, parse_hunks, parse_patch
from cr_core.git.repository import Repository
from cr_core.git.trees import GitTree, Tree
from cr_core.gitlab.client import GitLab, project_route
from cr_core.runtime.patience import setback_of
from cr_job.domain.change import Change

log = logging.getLogger(__name__)


class ApiTree(Tree):
    """A commit that no checkout has, read through the files API."""

    def __init__(
        self, gitlab: GitLab, project: str | int, sha: str, fetch_failure: str = ""
    ) -> None:
        super().__init__()
        self.fetch_failure = fetch_failure
        self._gitlab, self._route, self._sha = gitlab, f"{project_route(project)}/repository", sha

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        answers = {
            path: self._gitlab.find(
                f"{self._route}/files/{quote(path, safe='')}/raw", ref=self._sha
            )
            for path in paths
        }
        return {path: answer.content for path, answer in answers.items() if answer is not None}

    def files_under(self, folder: str) -> list[str]:
        query: dict[str, Any] = {"ref": self._sha, "path": folder, "recursive": True}
        try:
            entries = list(self._gitlab.pages(f"{self._route}/tree", **query))
        except GitLabError as error:
            if error.is_gone:
                return []
            raise
        return sorted(entry["path"] for entry in entries if entry["type"] == "blob")


def trees_of(
    gitlab: GitLab,
    project: str | int,
    shas: Iterable[str],
    repository: Repository | None,
    may_fetch: bool,
) -> dict[str, Tree]:
    """Git objects at these commits, never the working tree: it may be a merge commit.

    Missing commits are fetched if `may_fetch`, or if the repository is a clone of the project.
    """
    wanted, failure = sorted(set(shas)), ""
    missing = [sha for sha in wanted if not (repository and repository.find_commit(sha))]
    if repository and missing and (may_fetch or repository.remote_path() == project):
        try:
            _fetch(gitlab, project, repository, missing)
            missing = []
        except GitError as error:
            log.info("reading files through GitLab's API, since %s", error)
            failure = str(error)
    return {
        sha: GitTree(repository, sha)
        if repository and sha not in missing
        else ApiTree(gitlab, project, sha, failure)
        for sha in wanted
    }


def _fetch(gitlab: GitLab, project: str | int, repository: Repository, shas: list[str]) -> None:
    """An outage of all GitLab is waited out. If git alone is refused, it gets a few tries."""

    def fetch() -> None:
        try:
            repository.fetch(shas)
        except GitError as error:
            status = re.search(r"(?:returned error:|HTTP) (\d{3})\b", str(error))
            if not (status and setback_of(int(status[1]))):
                raise
            gitlab.get(project_route(project))
            raise error.after(Setback.FAILED) from None

    gitlab.patience.call(fetch)


def with_files(change: Change, entries: Iterable[dict[str, Any]], file_count: object) -> Change:
    """Adds GitLab's diffs. Git supplies any that it left out, or else they are `missing`."""
    listed = [_file(entry) for entry in entries]
    files = {file.path: file for file in one_for_each_path(listed)}
    base, head = change.base, change.head
    if not (isinstance(base, GitTree) and isinstance(head, GitTree)):
        missing = _shortfall(change, listed, file_count)
        return replace(change, files=list(files.values()), missing=missing)
    repository, revisions = head.repository, (base.revision, head.revision)
    named = {path for file in listed for path in (file.old_path, file.path)}
    listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames")
    if left_out := set(repository.paths(*listing, *revisions)) - named:
        for file in one_for_each_path(parse_patch(repository.diff(*revisions))):
            if {file.path, file.old_path} & left_out:
                files.setdefault(file.path, file)
    return replace(change, files=list(files.values()))


def _shortfall(change: Change, listed: Sequence[FileDiff], file_count: object) -> str:
    """The count is like "1000+" past GitLab's limits, and absent if there are no commits."""
    count = len({(file.path, file.status) for file in listed})  # a page may come twice
    if file_count is None and (count or change.base_sha == change.head_sha):
        return ""
    if str(file_count) == str(count):
        return ""
    total = "an unknown number of" if file_count is None else file_count
    return f"GitLab lists only {count} of {total} changed files, and there is no checkout"


def _file(entry: dict[str, Any]) -> FileDiff:
    status: FileStatus = "modified"
    if entry.get("new_file") or entry.get("deleted_file"):
        status = "added" if entry.get("new_file") else "deleted"
    elif entry.get("renamed_file"):
        status = "renamed"
    text = entry.get("diff") or ""
    try:
        parsed, is_broken = parse_hunks(text), False
    except UsageError:
        parsed, is_broken = parse_hunks(""), True
    # Before GitLab 18.4, which added `collapsed`, a collapsed diff looks like a plain rename.
    is_plain_rename = status == "renamed" and "collapsed" in entry
    # In place of a diff that it cannot transcode, GitLab may give "--broken encoding".
    says_nothing = not (parsed.hunks or parsed.binary) and bool(text or not is_plain_rename)
    is_left_out = entry.get("collapsed") or entry.get("too_large") or says_nothing
    return replace(
        parsed,
        old_path=entry["old_path"],
        path=entry["new_path"],
        status=status,
        mode=entry.get("a_mode" if status == "deleted" else "b_mode") or "",
        old_mode="" if status == "deleted" else entry.get("a_mode") or "",
        withheld=is_broken or bool(is_left_out),
    )
