"""Merged merge requests, each as it stood when a person first commented on its code."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

from cr_core.comments.dismissal import find_dismissal
from cr_core.comments.intent import opens_with_request
from cr_core.comments.markers import marker_name
from cr_core.comments.substance import has_content
from cr_core.comments.thread import Thread, User
from cr_core.errors import Error, GitLabError, UsageError
from cr_core.git.repository import Repository
from cr_core.git.trees import Tree, WorkTree
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.discussions import read_user, rest_thread, with_reactions
from cr_core.policy.layer import Layer
from cr_core.settings import Settings
from cr_job.backtest.cases import Comment, PastReview
from cr_job.domain.change import Change
from cr_job.engine.team_files import read_team_files
from cr_job.forges.gitlab.change import trees_of, with_files
from cr_job.forges.gitlab.diffs import diffs_of_version
from cr_job.sources.git import repository_at
from cr_job.team.layers import Team


def past_reviews(
    settings: Settings, project: str, last: int, local_settings: bool, layers: tuple[Layer, ...]
) -> tuple[Iterator[PastReview], int]:
    """The newest merged merge requests, each read when its turn comes, and their number."""
    gitlab, route = GitLab(settings), f"{project_route(project)}/merge_requests"
    if gitlab.find(project_route(project)) is None:
        raise UsageError(f"the token cannot see a project {project}; give --project GROUP/NAME")
    newest = gitlab.pages(route, min(last, 100), state="merged", order_by="created_at", sort="desc")
    mrs = list(islice(newest, last))
    policy = WorkTree(repository_at(Path.cwd()).root) if local_settings else None
    return (_or_failure(gitlab, project, mr, policy, layers) for mr in mrs), len(mrs)


def _or_failure(
    gitlab: GitLab, project: str, mr: dict[str, Any], policy: Tree | None, layers: tuple[Layer, ...]
) -> PastReview:
    """One unreadable merge request, or an old typo in .review/, does not end the backtest."""
    try:
        review = _past_review(gitlab, project, mr, policy)
        read_team_files(Team.of(replace(review.change, layers=layers)))
    except Error as error:
        change = Change([], title=mr["title"], url=mr["web_url"])
        return PastReview(f"!{mr['iid']}", change, None, [], [], failure=str(error))
    return review


def _past_review(
    gitlab: GitLab, project: str, mr: dict[str, Any], policy: Tree | None
) -> PastReview:
    route = f"{project_route(project)}/merge_requests/{mr['iid']}"
    versions = sorted(gitlab.pages(f"{route}/versions"), key=lambda version: version["id"])
    if not versions:
        raise GitLabError("GitLab has no diff for it")
    author = read_user(mr["author"])
    discussions = gitlab.pages(f"{route}/discussions")
    every = (rest_thread(one, mr["web_url"], with_internal=False) for one in discussions)
    threads = [thread for thread in every if thread and _is_code_review(thread, author)]
    threads.sort(key=lambda thread: thread.first.created_at)
    earlier = [v for v in versions if not threads or _time(v) <= threads[0].first.created_at]
    version = earlier[-1] if earlier else versions[0]
    if later := versions[versions.index(version) + 1 :]:
        threads = [thread for thread in threads if thread.first.created_at < _time(later[0])]

    base, start, head = (version[f"{name}_commit_sha"] for name in ("base", "start", "head"))
    positions = [thread.position for thread in threads if thread.position]
    commented = (sha for at in positions for sha in (at.base_sha, at.head_sha) if sha)
    checkout = Repository.containing(Path.cwd())
    trees = trees_of(gitlab, project, (base, start, head, *commented), checkout, may_fetch=False)
    change = Change(
        [],
        base=trees[base],
        head=trees[head],
        policy=policy or trees[start],
        title=mr["title"],
        description=mr.get("description") or "",
        target_branch=mr["target_branch"],
        url=mr["web_url"],
    )
    change = with_files(change, *diffs_of_version(gitlab, project, route, version["id"]))
    review = PastReview(f"!{mr['iid']}", change, version["created_at"], [], [])
    for thread in threads:
        thread = with_reactions(gitlab, route, thread)
        was_wrong = find_dismissal(thread, author, lambda user: gitlab.is_member(project, user.id))
        (review.rejected if was_wrong else review.expected).append(_comment(thread, change, trees))
    return review


def _is_code_review(thread: Thread, mr_author: User) -> bool:
    """Whether a person other than the author said something about the diff."""
    author, body = thread.first.author, thread.first.body
    if author.is_bot or marker_name(body) or opens_with_request(thread):
        return False
    return bool(thread.position) and author != mr_author and has_content(body)


def _comment(thread: Thread, change: Change, trees: dict[str, Tree]) -> Comment:
    """GitLab moves a comment along with each push, so its line is followed back."""
    at, line = thread.position, thread.line
    assert at
    path, old_path = at.new_path or "", at.old_path or ""
    if at.new_line:
        side, then, now = "new", change.head.read(path), trees[at.head_sha].read(path)
    else:
        base = trees[at.base_sha] if at.base_sha else change.base
        side, then, now = "old", change.base.read(old_path), base.read(old_path)
    if line and then and now and then != now:
        blocks = SequenceMatcher(None, now.split("\n"), then.split("\n")).get_matching_blocks()
        line += next((b.b - b.a for b in reversed(blocks) if b.a < line and b.size), 0)
    return Comment(path=path, line_start=line, line_end=line, side=side, body=thread.first.body)


def _time(version: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(version["created_at"])
