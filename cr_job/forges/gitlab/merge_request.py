"""One merge request, through GitLab's API."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from cr_core.comments.dismissal import THUMBS_DOWN
from cr_core.errors import GitLabError, UsageError
from cr_core.gitlab.client import TOKEN_HELP, GitLab, project_route
from cr_job.threads.discussion import Board, Person, Thread, person, read_board, read_thread

DIFFS_PER_PAGE = 30  # GitLab fails above this
POSTING_SCOPES = {"api", "granular"}  # what a fine-grained token may do shows only in use
DIFF_WAITS = (0.5, 1, 2, 4, 8, 15)


@dataclass(frozen=True)
class Version:
    """The merge request as it stood when it was read."""

    title: str
    description: str
    author: Person
    url: str
    target_branch: str
    labels: list[str]
    is_draft: bool
    is_cut: bool  # GitLab left files out of its diff
    refs: dict[str, str]  # base_sha, start_sha and head_sha

    @property
    def head(self) -> str:
        return self.refs["head_sha"]


def parse_url(url: str, server: str) -> tuple[str, int]:
    """The project and the number of a merge request on `server`."""
    if not url.lower().startswith(f"{server.lower()}/"):
        raise UsageError(f"{url} is not on {server}, the only GitLab that the token is sent to")
    match = re.fullmatch(r"/(.+?)(?:/-)?/merge_requests/(\d+)(?:[/?#].*)?", url[len(server) :])
    if not match:
        raise UsageError(f"{url} is not like {server}/group/project/-/merge_requests/1")
    return unquote(match[1]), int(match[2])


class MergeRequest:
    def __init__(self, gitlab: GitLab, project: str | int, iid: int) -> None:
        self.gitlab, self.project = gitlab, project
        self._route = f"{project_route(project)}/merge_requests/{iid}"
        user = self._get_or_explain("/user")
        self.bot, self.is_bot_account = person(user), bool(user.get("bot"))
        self.version = self._wait_for_diff()

    def has_moved(self) -> bool:
        now = self.gitlab.get(self._route)
        refs = now.get("diff_refs") or {}
        heads = {now.get("sha") or self.version.head, refs.get("head_sha")}
        return heads != {self.version.head} or refs["base_sha"] != self.version.refs["base_sha"]

    def check_token_can_post(self) -> None:
        token = self.gitlab.find("/personal_access_tokens/self")  # absent before GitLab 15.5
        scopes = token.json().get("scopes") if token else None
        if scopes and not POSTING_SCOPES & set(scopes):
            raise UsageError(f"the token has only the scopes {', '.join(scopes)}. {TOKEN_HELP}")

    def diffs(self) -> Iterator[dict[str, Any]]:
        return self.gitlab.pages(f"{self._route}/diffs", per_page=DIFFS_PER_PAGE)

    def board(self) -> Board:
        discussions = self.gitlab.pages(f"{self._route}/discussions")
        return read_board(discussions, self.bot, self.version.url)

    def may_overrule(self, who: Person) -> bool:
        """Only a member other than the author can take something off the gate."""
        is_other = who.id not in (self.version.author.id, self.bot.id)
        return is_other and self.gitlab.is_member(self.project, who.id)

    def thumbs_down(self, thread: Thread) -> list[Person]:
        awards = self.gitlab.pages(f"{self._route}/notes/{thread.note_id}/award_emoji")
        return [person(one["user"]) for one in awards if one["name"].startswith(THUMBS_DOWN)]

    def who_labelled(self, label: str) -> Person | None:
        try:
            events = list(self.gitlab.pages(f"{self._route}/resource_label_events"))
        except GitLabError as error:
            if error.status == 404:
                return None
            raise
        added = [
            e for e in events if e["action"] == "add" and (e["label"] or {}).get("name") == label
        ]
        last = max(added, key=lambda event: event["id"], default=None)
        return person(last["user"]) if last and last["user"] else None

    def create_thread(self, body: str, position: dict[str, Any]) -> Thread | None:
        position = {"position_type": "text", **self.version.refs, **position}
        created = self.gitlab.post(
            f"{self._route}/discussions", {"body": body, "position": position}
        )
        return read_thread(created, self.bot, self.version.url)

    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        self.gitlab.put(f"{self._route}/discussions/{thread.id}", {"resolved": resolved})

    def create_note(self, body: str) -> None:
        self.gitlab.post(f"{self._route}/notes", {"body": body})

    def edit_note(self, note: Thread, body: str) -> None:
        self.gitlab.put(f"{self._route}/notes/{note.note_id}", {"body": body})

    def delete_note(self, note: Thread) -> None:
        self.gitlab.request("DELETE", f"{self._route}/notes/{note.note_id}")

    def _get_or_explain(self, route: str) -> Any:
        try:
            return self.gitlab.get(route)
        except GitLabError as error:
            if error.status in (403, 404):
                raise UsageError(
                    f"{error}. Check the address and the token: {TOKEN_HELP}"
                ) from error
            raise

    def _wait_for_diff(self) -> Version:
        """GitLab works out a new push's diff in the background."""
        for wait in (*DIFF_WAITS, 0):
            mr = self._get_or_explain(self._route)
            refs = mr.get("diff_refs") or {}
            if refs.get("base_sha") and refs["head_sha"] == (mr.get("sha") or refs["head_sha"]):
                return Version(
                    title=mr["title"],
                    description=mr.get("description") or "",
                    author=person(mr["author"]),
                    url=mr["web_url"],
                    target_branch=mr["target_branch"],
                    labels=mr.get("labels") or [],
                    is_draft=bool(mr.get("draft")),
                    is_cut=str(mr.get("changes_count")).endswith("+"),
                    refs={name: refs[name] for name in ("base_sha", "start_sha", "head_sha")},
                )
            time.sleep(wait)
        raise GitLabError("GitLab has not worked out this merge request's diff yet; run again")
