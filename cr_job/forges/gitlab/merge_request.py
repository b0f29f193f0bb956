"""One merge request, through GitLab's REST API."""

import re
import time
from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any

from cr_core.comments.thread import Note, Thread, User
from cr_core.errors import GitLabError, UsageError
from cr_core.git.diff import FileDiff, Line
from cr_core.git.repository import Repository
from cr_core.gitlab.client import MAINTAINER, TOKEN_HELP, GitLab, project_route
from cr_core.gitlab.discussions import (
    all_thumbs_down,
    is_bot_account,
    read_user,
    rest_thread,
    with_reactions,
)
from cr_core.policy.source import Policy, current_policy, layers_of
from cr_core.runtime.slow_property import slow_property
from cr_job.domain.change import Change
from cr_job.forges.gitlab.change import ApiTree, trees_of, with_files
from cr_job.forges.gitlab.diffs import latest_diffs
from cr_job.forges.gitlab.issues import closing_issues
from cr_job.forges.gitlab.token import POSTING_SCOPES, token_details
from cr_job.forges.gitlab.urls import project_of
from cr_job.text.markdown import fenced
from cr_job.threads.forge import Push, Version

DIFF_WAITS = (0.5, 1, 2, 4, 8, 15)
MAX_NOTE_BYTES = 1_000_000  # older versions allow this many characters, and newer ones 1 MiB
MAX_SUGGESTION_OFFSET = 100  # GitLab's limit
MAX_SUGGESTION_CHARS = 20_000
_QUICK_ACTION = re.compile(r"^/[A-Za-z]", re.MULTILINE)


def suggestion_fence(code: str, above: int, below: int) -> str:
    """Older GitLabs run a quick action even inside some fences, and code cannot be escaped."""
    text = code.replace("\r\n", "\n").removesuffix("\r")
    is_unsafe = _QUICK_ACTION.search(text) or "\r" in text or "\0" in text
    if is_unsafe or len(code) > MAX_SUGGESTION_CHARS or max(above, below) > MAX_SUGGESTION_OFFSET:
        return ""
    return fenced(code, f"suggestion:-{above}+{below}")


class MergeRequest:
    """Implements threads.forge.Forge. `checkout` and `may_fetch` are as in `trees_of`."""

    max_note_bytes = MAX_NOTE_BYTES
    suggestion_fence = staticmethod(suggestion_fence)

    def __init__(
        self,
        gitlab: GitLab,
        project: str | int,
        iid: int,
        checkout: Repository | None,
        may_fetch: bool,
    ) -> None:
        self._gitlab, self._project = gitlab, project
        self.patience = gitlab.patience
        self._is_bot = cache(partial(is_bot_account, gitlab))
        self._checkout, self._may_fetch = checkout, may_fetch
        self._route = f"{project_route(project)}/merge_requests/{iid}"
        self.bot = read_user(self._get_or_explain("/user"))
        mr = self._wait_for_diff()
        self._refs = {key: mr["diff_refs"][key] for key in ("base_sha", "start_sha", "head_sha")}
        self.project_id, self.project_path = mr["project_id"], project_of(mr["web_url"], gitlab.url)
        self.is_open = mr["state"] == "opened"
        self._id, self._file_count = mr["id"], mr.get("changes_count")
        self._read_issues = partial(closing_issues, gitlab, self.project_id, iid)
        self.version = Version(
            title=mr["title"],
            description=mr.get("description") or "",
            author=read_user(mr["author"]),
            url=mr["web_url"],
            target_branch=mr["target_branch"],
            labels=mr.get("labels") or [],
            is_draft=bool(mr.get("draft")),
            base_sha=self._refs["base_sha"],
            target_sha=self._refs["start_sha"],
            head_sha=self._refs["head_sha"],
        )

    def policy_revision(self) -> str:
        return self._policy.revision if self._policy else ""

    @slow_property
    def _policy(self) -> Policy | None:
        return current_policy(self._gitlab.settings, self._gitlab)

    def change_outline(self) -> Change:
        return self._outline

    @slow_property
    def _outline(self) -> Change:
        version, shas = self.version, self._refs.values()
        trees = trees_of(self._gitlab, self._project, shas, self._checkout, self._may_fetch)
        return Change(
            [],
            base=trees[version.base_sha],
            head=trees[version.head_sha],
            policy=trees[version.target_sha],
            title=version.title,
            description=version.description,
            target_branch=version.target_branch,
            base_sha=version.base_sha,
            head_sha=version.head_sha,
            url=version.url,
            repository_url=f"{version.url.rpartition('/-/')[0]}/-/blob/{version.target_sha}",
            # GitLab says which group it is in, not a flag or a variable that the project can set.
            layers=layers_of(self._policy, self.project_path),
            read_issues=self._read_issues,
        )

    def change(self) -> Change:
        diffs = latest_diffs(self._gitlab, self._route)
        return with_files(self._outline, diffs, self._file_count)

    def has_moved(self) -> bool:
        version, now = self.version, self._gitlab.get(self._route)
        refs = now.get("diff_refs") or {}
        heads = {now.get("sha") or version.head_sha, refs.get("head_sha")}
        return heads != {version.head_sha} or refs["base_sha"] != version.base_sha

    def pushes(self) -> list[Push]:
        versions = self._gitlab.pages(f"{self._route}/versions")
        return [
            Push(datetime.fromisoformat(v["created_at"]), v["head_commit_sha"]) for v in versions
        ]

    def file_at(self, sha: str, path: str) -> bytes | None:
        return ApiTree(self._gitlab, self._project, sha).read_bytes(path)

    def check_can_post(self) -> None:
        scopes = (token_details(self._gitlab) or {}).get("scopes")
        if scopes and not POSTING_SCOPES & set(scopes):
            raise UsageError(f"the token has only the scopes {', '.join(scopes)}. {TOKEN_HELP}")

    def threads(self) -> list[Thread]:
        discussions = self._gitlab.pages(f"{self._route}/discussions")
        threads = (rest_thread(one, self.version.url, with_internal=True) for one in discussions)
        return [thread for thread in threads if thread]

    def is_member(self, user: User) -> bool:
        return self._gitlab.is_member(self._project, user.id)

    def is_maintainer(self, user: User) -> bool:
        return self._gitlab.role(self._project, user.id) >= MAINTAINER

    def is_bot(self, user: User) -> bool:
        return self._is_bot(user)

    def thumbs_down(self, needed: Sequence[Thread]) -> dict[int, tuple[User, ...]]:
        if (on_all := all_thumbs_down(self._gitlab, self._id)) is not None:
            return on_all
        read = (with_reactions(self._gitlab, self._route, thread) for thread in needed)
        return {thread.first.id: thread.thumbs_down for thread in read}

    def who_labelled(self, label: str) -> User | None:
        try:
            events = list(self._gitlab.pages(f"{self._route}/resource_label_events"))
        except GitLabError as error:
            if error.is_gone:
                return None
            raise
        added = [
            e for e in events if e["action"] == "add" and (e["label"] or {}).get("name") == label
        ]
        last = max(added, key=lambda event: event["id"], default=None)
        return read_user(last["user"]) if last and last["user"] else None

    def create_thread(self, body: str, file: FileDiff, line: Line | None) -> Thread | None:
        """An added line has only a new number, a removed one only an old, an unchanged one both."""
        position = {"old_path": file.old_path, "new_path": file.path} | self._refs
        if line:
            numbers = {"old_line": line.old} if line.sign != "+" else {}
            numbers |= {"new_line": line.new} if line.sign != "-" else {}
            return self._start_thread(body, position=position | numbers | {"position_type": "text"})
        try:
            return self._start_thread(body, position=position | {"position_type": "file"})
        except GitLabError as error:
            if not error.is_invalid:
                raise
        return self._start_thread(body)  # before GitLab 16.4, or the file is not in GitLab's diff

    def _start_thread(self, body: str, **fields: object) -> Thread | None:
        created = self._gitlab.post(f"{self._route}/discussions", {"body": body} | fields)
        return rest_thread(created, self.version.url, with_internal=True)

    def set_resolved(self, thread: Thread, resolved: bool) -> bool:
        """A Reporter may not resolve a thread, only its own notes. One open note keeps it open."""
        route = f"{self._route}/discussions/{thread.id}"
        notes = thread.notes if resolved else [thread.first]
        if all(note.author == self.bot for note in notes):
            for note in notes:
                self._gitlab.put(f"{route}/notes/{note.id}", {"resolved": resolved})
            return True
        try:
            self._gitlab.put(route, {"resolved": resolved})
        except GitLabError as error:
            if error.status == 403:
                return False
            raise
        return True

    def create_note(self, body: str) -> None:
        try:
            self._gitlab.post(f"{self._route}/notes", {"body": body})
        except GitLabError as error:
            if error.status == 403:
                raise UsageError(f"{error}. {TOKEN_HELP}") from error
            raise

    def reply(self, thread: Thread, body: str, is_internal: bool) -> None:
        """GitLab makes a reply as internal as its thread, and takes none to a system note."""
        if thread.first.is_internal == is_internal:
            try:
                self._gitlab.post(f"{self._route}/discussions/{thread.id}/notes", {"body": body})
                return
            except GitLabError as error:
                if "system notes" not in str(error):
                    raise
        self._gitlab.post(f"{self._route}/notes", {"body": body, "internal": is_internal})

    def edit_note(self, thread: Thread, body: str) -> None:
        self._gitlab.put(f"{self._route}/notes/{thread.first.id}", {"body": body})

    def delete_note(self, note: Note) -> None:
        self._gitlab.request("DELETE", f"{self._route}/notes/{note.id}")

    def _get_or_explain(self, route: str) -> Any:
        try:
            return self._gitlab.get(route)
        except GitLabError as error:
            if error.status in (403, 404):
                raise UsageError(
                    f"{error}. Check the address and the token: {TOKEN_HELP}"
                ) from error
            raise

    def _wait_for_diff(self) -> Any:
        """GitLab works out a new push's diff in the background."""
        for wait in (*DIFF_WAITS, 0):
            mr = self._get_or_explain(self._route)
            refs = mr.get("diff_refs") or {}
            if refs.get("base_sha") and refs["head_sha"] == (mr.get("sha") or refs["head_sha"]):
                return mr
            time.sleep(wait)
        raise GitLabError("GitLab has not worked out this merge request's diff yet; run again")
