"""GitLab's discussions as threads: one reader for the REST API, and one for GraphQL."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from cr_core.comments.thread import Note, Position, Thread, User
from cr_core.errors import GitLabError
from cr_core.gitlab.client import GitLab

Json = dict[str, Any]

_THUMBS_UP, _THUMBS_DOWN = "thumbsup", "thumbsdown"  # a skin tone may follow: thumbsup_tone2
_TOKEN_USER = re.compile(r"(?:project|group)_\d+_bot|service_account_")
# A push resolves a thread and then writes its system note. Applying a suggestion resolves it too,
# and there the note waits for a background job. Nobody resolves by hand so soon after the note.
_PUSH_NOTE_EARLIEST, _PUSH_NOTE_LATEST = timedelta(seconds=-5), timedelta(minutes=2)
_MOVED_TO_ISSUE = "to continue this discussion"
_REST_NAMES = {"createdAt": "created_at", "resolvedAt": "resolved_at", "resolvedBy": "resolved_by"}
_REACTIONS = """
query($id: MergeRequestID!, $after: String) {
  mergeRequest(id: $id) { discussions(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { notes(first: 1) { nodes {
      id awardEmoji(first: 100) { nodes { name user { id username bot } } }
    } } }
  } }
}"""


def read_user(user: Json) -> User:
    """In either API's form. REST does not say whether a note's author is a bot; its name may."""
    name = user.get("username") or ""
    is_bot = bool(user.get("bot", _TOKEN_USER.match(name)))
    return User(id_number(user["id"]), name, is_bot)


def is_bot_account(gitlab: GitLab, user: User) -> bool:
    """For a note's author, of whom REST does not say so."""
    found = gitlab.find(f"/users/{user.id}")
    return found is not None and read_user(found.json()).is_bot


def nodes(connection: Json | None) -> list[Any]:
    """The items of a GraphQL connection. What the token may not read comes as null."""
    return [node for node in (connection or {}).get("nodes") or [] if node is not None]


def with_reactions(gitlab: GitLab, mr_route: str, thread: Thread) -> Thread:
    """Reads those of its first note, in one request."""
    reactions = list(gitlab.pages(f"{mr_route}/notes/{thread.first.id}/award_emoji"))
    up, down = _who_reacted(reactions, _THUMBS_UP), _who_reacted(reactions, _THUMBS_DOWN)
    return replace(thread, thumbs_up=up, thumbs_down=down)


def all_thumbs_down(gitlab: GitLab, mr_id: int) -> dict[int, tuple[User, ...]] | None:
    """By the id of each thread's first note. None if GitLab cannot list them, as before 16.1."""
    global_id, found, after = f"gid://gitlab/MergeRequest/{mr_id}", {}, None
    while True:
        try:
            answer = gitlab.graphql(_REACTIONS, id=global_id, after=after)
        except GitLabError:
            return None
        if not answer["mergeRequest"]:
            return None
        page = answer["mergeRequest"]["discussions"]
        for note in (note for discussion in nodes(page) for note in nodes(discussion["notes"])):
            found[id_number(note["id"])] = _who_reacted(nodes(note["awardEmoji"]), _THUMBS_DOWN)
        if not page["pageInfo"]["hasNextPage"]:
            return found
        after = page["pageInfo"]["endCursor"]


def rest_thread(discussion: Json, mr_url: str, with_internal: bool) -> Thread | None:
    """None if it has no comment. Reactions need another request: see `with_reactions`."""
    everything = discussion.get("notes") or []
    notes = _comments(everything, with_internal)
    if not notes:
        return None
    first, position = notes[0], notes[0].get("position")
    return Thread(
        id=discussion["id"],
        url=f"{mr_url}#note_{first['id']}",
        first=_note(first),
        replies=tuple(map(_note, notes[1:])),
        position=Position._make(map(position.get, Position._fields)) if position else None,
        line_changed=_line_changed(everything),
        **_resolution(notes, everything),
    )


def graphql_thread(discussion: Json, mr_url: str) -> Thread | None:
    """None if it has no public comment, or its author is unknown."""
    everything = [
        {_REST_NAMES.get(name, name): value for name, value in note.items()}
        for note in nodes(discussion["notes"])
    ]
    notes = _comments(everything, with_internal=False)
    if not notes or not notes[0]["author"]:
        return None
    first, position = _note(notes[0]), None
    if at := notes[0].get("position"):
        shas = at["diffRefs"]["baseSha"], at["diffRefs"]["headSha"]
        position = Position(at["oldPath"], at["newPath"], at["oldLine"], at["newLine"], *shas)
    reactions = nodes(notes[0].get("awardEmoji"))
    return Thread(
        id="",
        url=f"{mr_url}#note_{first.id}",
        first=first,
        replies=tuple(_note(note) for note in notes[1:] if note["author"]),
        position=position,
        line_changed=_line_changed(everything),
        thumbs_up=_who_reacted(reactions, _THUMBS_UP),
        thumbs_down=_who_reacted(reactions, _THUMBS_DOWN),
        **_resolution(notes, everything),
    )


def _resolution(comments: list[Json], everything: list[Json]) -> dict[str, Any]:
    resolving = _resolving_note(comments)
    return {
        "resolved": bool(resolving),
        "resolver": _resolver(resolving),
        "resolved_at": _resolved_at(resolving),
        "resolved_by_push": any(_is_from_resolving_push(note, resolving) for note in everything),
    }


def _resolving_note(notes: list[Json]) -> Json:
    """The note that says who resolved the thread, and when. Empty if the thread is open.

    GitLab resolves each note apart, and a thread is open while any of them is. A reply to a
    resolved thread is created as resolved by its writer, who has resolved nothing.
    """
    if not all(note.get("resolved") for note in notes):
        return {}
    last = notes[0]
    for reply in notes[1:]:
        at, created_at = _resolved_at(reply), datetime.fromisoformat(reply["created_at"])
        if at and at > max(created_at, _resolved_at(last) or created_at):
            last = reply
    return last


def _resolver(note: Json) -> User | None:
    return read_user(note["resolved_by"]) if note.get("resolved_by") else None


def _resolved_at(note: Json) -> datetime | None:
    return datetime.fromisoformat(note["resolved_at"]) if note.get("resolved_at") else None


def _is_from_resolving_push(note: Json, resolving: Json) -> bool:
    """A project may let pushes resolve outdated threads, and REST names the pusher as the resolver.

    The only sign is a system note by that user at that time. Its wording is not relied on.
    """
    if not note.get("system") or _MOVED_TO_ISSUE in note["body"]:
        return False
    if not note["author"] or read_user(note["author"]) != _resolver(resolving):
        return False
    if not (resolved_at := _resolved_at(resolving)):
        return True
    delay = datetime.fromisoformat(note["created_at"]) - resolved_at
    return _PUSH_NOTE_EARLIEST <= delay <= _PUSH_NOTE_LATEST


def _who_reacted(reactions: Iterable[Json], emoji: str) -> tuple[User, ...]:
    return tuple(read_user(one["user"]) for one in reactions if one["name"].startswith(emoji))


def _comments(notes: list[Json], with_internal: bool) -> list[Json]:
    return [n for n in notes if not n.get("system") and (with_internal or not _is_internal(n))]


def _note(note: Json) -> Note:
    created_at = datetime.fromisoformat(note["created_at"])
    author, is_internal = read_user(note["author"]), _is_internal(note)
    return Note(id_number(note["id"]), author, note["body"], created_at, is_internal)


def _is_internal(note: Json) -> bool:
    return bool(note.get("internal") or note.get("confidential"))


def _line_changed(notes: list[Json]) -> bool:
    return any(n.get("system") and n["body"].startswith("changed this line in") for n in notes)


def id_number(id_: int | str) -> int:
    """GraphQL's ids look like gid://gitlab/User/7."""
    return int(str(id_).rpartition("/")[2])
