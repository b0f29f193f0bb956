"""What was forgotten on request, so that a refresh that meets it again leaves it out."""

import hashlib

from pydantic import BaseModel

from cr_core.knowledge.entry import Entry, Reply

STATE = "forgotten"


def mark(what: str, name: object) -> str:
    """A hash, so that the forgotten name itself is not stored."""
    return hashlib.sha256(f"{what} {name}".encode(errors="replace")).hexdigest()[:16]


class Forgotten(BaseModel):
    marks: list[str] = []

    def apply(self, entry: Entry) -> Entry | None:
        """The entry without its forgotten parts, or None if all of it is forgotten."""
        if not self.marks:
            return entry
        own = mark("entry", entry.id), mark("mr", entry.mr), mark("author", entry.author.lower())
        repeated = [mark("entry", id_) for id_ in entry.keys if entry.kind == "unfixed"]
        if any(one in self.marks for one in (*own, *repeated)):
            return None
        gone = [reply for reply in entry.replies if self._has_author(reply.author)]
        is_their_reason = any(reply.body.startswith(entry.reason[:100]) for reply in gone)
        left = {
            "replies": tuple(
                Reply(author=reply.author, body=_without_quotes_of(gone, reply.body))
                for reply in entry.replies
                if reply not in gone
            ),
            "reason": "" if is_their_reason else _without_quotes_of(gone, entry.reason),
            "mr_author": "" if self._has_author(entry.mr_author) else entry.mr_author,
        }
        return entry.model_copy(update=left)

    def _has_author(self, name: str) -> bool:
        return mark("author", name.lower()) in self.marks


def _without_quotes_of(replies: list[Reply], text: str) -> str:
    """GitLab's reply shortcut copies what is answered into lines that start with `>`."""

    def is_their_line(line: str) -> bool:
        return line.startswith(">") and any(line.lstrip("> ").strip() in r.body for r in replies)

    return "\n".join(line for line in text.split("\n") if not is_their_line(line))
