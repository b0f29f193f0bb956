"""The rules that people give the reviewer with "remember", on merge requests in any state."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial

from cr_core.comments.addressing import MAX_RULE_CHARS, commands_in, remembered_id
from cr_core.comments.markers import marker_name
from cr_core.comments.thread import Note, Thread, User
from cr_core.gitlab.client import MAINTAINER, GitLab, project_route
from cr_core.gitlab.discussions import Json, is_bot_account, read_user, rest_thread
from cr_core.knowledge.entry import PROPOSAL, REMEMBERED, Entry

UNMERGED_HISTORY = timedelta(days=30)  # each unmerged merge request costs a request


def unmerged_since(gitlab: GitLab, project: str, since: datetime) -> list[Json]:
    since = max(since, datetime.now(UTC) - UNMERGED_HISTORY)
    route = f"{project_route(project)}/merge_requests"
    listed = gitlab.pages(route, state="all", updated_after=since.isoformat())
    return [mr for mr in listed if mr["state"] != "merged"]


def public_threads(gitlab: GitLab, project: str, mr: Json) -> list[Thread]:
    discussions = gitlab.pages(f"{project_route(project)}/merge_requests/{mr['iid']}/discussions")
    threads = (rest_thread(one, mr["web_url"], with_internal=False) for one in discussions)
    return [thread for thread in threads if thread]


class RememberedRules:
    """Roles are GitLab's word, whatever the reviewer's answer says."""

    def __init__(self, gitlab: GitLab, project: str, reviewer_accounts: frozenset[str]) -> None:
        self._gitlab, self._project, self._accounts = gitlab, project, reviewer_accounts
        self._is_bot = cache(partial(is_bot_account, gitlab))

    def entries(self, iid: int, threads: Sequence[Thread], stored: Iterable[Entry]) -> list[Entry]:
        """A stored rule stays as it is while its note does, even if its author has left."""
        earlier, found = {(entry.id, entry.rule_id): entry for entry in stored}, []
        for thread, note, text in self._commands(threads):
            id_, rule_id = f"remember:{note.id}", remembered_id(text)
            old = earlier.get((id_, rule_id))
            if (old and old.category != PROPOSAL) or not self._is_person(note):
                found += [old] if old else []
                continue
            is_maintainer = self._gitlab.role(self._project, note.author.id) >= MAINTAINER
            found.append(
                Entry(
                    id=id_,
                    kind="rule",
                    origin=REMEMBERED,
                    category="" if is_maintainer else PROPOSAL,
                    rule_id=rule_id,
                    text=text,
                    url=f"{thread.url.partition('#')[0]}#note_{note.id}",
                    mr=iid,
                    author=note.author.name,
                    created_at=note.created_at.replace(microsecond=0),  # as GraphQL gives it
                )
            )
        return found

    def _commands(self, threads: Sequence[Thread]) -> Iterator[tuple[Thread, Note, str]]:
        notes = [(thread, note) for thread in threads for note in thread.notes]
        marked = [note for _, note in notes if marker_name(note.body)]
        for thread, note in notes:
            for name, (_, text) in () if marker_name(note.body) else commands_in(note.body).items():
                if 0 < len(text) <= MAX_RULE_CHARS and self._is_reviewer(name, marked):
                    yield thread, note, text

    def _is_reviewer(self, name: str, marked: Sequence[Note]) -> bool:
        """Unlike in "@alice remember to deploy", which is for a colleague."""
        if name in self._accounts:
            return True
        poster = next((note.author for note in marked if note.author.name.lower() == name), None)
        if name == self._token_user.name.lower():
            return bool(poster) or self._token_user.is_bot
        return bool(poster and self._is_bot(poster))

    def _is_person(self, note: Note) -> bool:
        author, gitlab = note.author, self._gitlab
        is_member = not author.is_bot and gitlab.is_member(self._project, author.id)
        return is_member and not self._is_bot(author)

    @cached_property
    def _token_user(self) -> User:
        return read_user(self._gitlab.get("/user"))
