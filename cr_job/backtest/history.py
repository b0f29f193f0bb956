"""Merged merge requests, each as it stood when a person first commented on its code."""

import re
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

from cr_core.comments.dismissal import is_dismissing
from cr_core.comments.markers import marker_name
from cr_core.comments.substance import has_content
from cr_core.errors import Error, GitLabError, UsageError
from cr_core.git.repository import Repository
from cr_core.git.trees import Tree, WorkTree
from cr_core.gitlab.client import GitLab, project_route
from cr_core.settings import Settings
from cr_job.backtest.cases import Comment, PastReview
from cr_job.domain.change import Change
from cr_job.forges.gitlab.change import trees_of, with_files
from cr_job.rules import load_rules
from cr_job.sources.git import repository_at
from cr_job.team.config import load_config

_TOKEN_USER = re.compile(r"(?:project|group)_\d+_bot")


def past_reviews(
    settings: Settings, project: str, last: int, local_settings: bool
) -> tuple[Iterator[PastReview], int]:
    """The newest merged merge requests, each read when its turn comes, and their number."""
    gitlab, route = GitLab(settings), f"{project_route(project)}/merge_requests"
    if gitlab.find(project_route(project)) is None:
        raise UsageError(f"the token cannot see a project {project}; give --project GROUP/NAME")
    newest = gitlab.pages(route, min(last, 100), state="merged", order_by="created_at", sort="desc")
    mrs = list(islice(newest, last))
    policy = WorkTree(repository_at(Path.cwd()).root) if local_settings else None
    return (_or_failure(gitlab, project, mr, policy) for mr in mrs), len(mrs)


def _or_failure(
    gitlab: GitLab, project: str, mr: dict[str, Any], policy: Tree | None
) -> PastReview:
    """One unreadable merge request, or an old typo in .review/, does not end the backtest."""
    try:
        review = _past_review(gitlab, project, mr, policy)
        load_rules(review.change.policy, load_config(review.change.policy))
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
    threads = sorted(_reviewers_threads(gitlab, route, mr), key=lambda notes: _time(notes[0]))
    earlier = [v for v in versions if not threads or _time(v) <= _time(threads[0][0])]
    version = earlier[-1] if earlier else versions[0]
    if later := versions[versions.index(version) + 1 :]:
        threads = [notes for notes in threads if _time(notes[0]) < _time(later[0])]

    base, start, head = (version[f"{name}_commit_sha"] for name in ("base", "start", "head"))
    positions = [notes[0]["position"] for notes in threads]
    commented = (position[f"{name}_sha"] for position in positions for name in ("base", "head"))
    trees = trees_of(
        gitlab,
        project,
        (base, start, head, *commented),
        Repository.containing(Path.cwd()),
        may_fetch=False,
    )
    detail = gitlab.get(f"{route}/versions/{version['id']}")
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
    change = with_files(change, detail["diffs"], detail.get("real_size"))
    review = PastReview(f"!{mr['iid']}", change, version["created_at"], [], [])
    for first, *replies in threads:
        was_wrong = any(is_dismissing(reply["body"]) for reply in replies)
        (review.rejected if was_wrong else review.expected).append(_comment(first, change, trees))
    return review


def _reviewers_threads(
    gitlab: GitLab, route: str, mr: dict[str, Any]
) -> Iterator[list[dict[str, Any]]]:
    for discussion in gitlab.pages(f"{route}/discussions"):
        notes = [n for n in discussion["notes"] if not (n.get("system") or n.get("internal"))]
        if not notes or not notes[0].get("position"):
            continue
        author, body = notes[0]["author"], notes[0]["body"]
        is_bot = author.get("bot") or _TOKEN_USER.match(author["username"]) or marker_name(body)
        if author["id"] != mr["author"]["id"] and not is_bot and has_content(body):
            yield notes


def _comment(note: dict[str, Any], change: Change, trees: dict[str, Tree]) -> Comment:
    """GitLab moves a comment along with each push, so its line is followed back."""
    position = note["position"]
    path, line = position["new_path"], position.get("new_line")
    if line:
        side, then, now = "new", change.head.read(path), trees[position["head_sha"]].read(path)
    else:
        side, line, old_path = "old", position.get("old_line"), position["old_path"]
        then, now = change.base.read(old_path), trees[position["base_sha"]].read(old_path)
    if line and then and now and then != now:
        blocks = SequenceMatcher(None, now.split("\n"), then.split("\n")).get_matching_blocks()
        line += next((b.b - b.a for b in reversed(blocks) if b.a < line and b.size), 0)
    return Comment(path=path, line_start=line, line_end=line, side=side, body=note["body"])


def _time(item: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(item["created_at"])
