"""The notes that a person or a coding assistant leaves on findings: `- ID: rejected: why`."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple

from cr_core.errors import UsageError
from cr_core.files.io import read_text

Claim = Literal["fixed", "rejected", "question"]

_CLAIMS: dict[Claim, str] = {
    "fixed": r"fixed|fix|done|已?修复|已修改",
    "rejected": r"rejected|reject|false positive|won'?t ?fix|已?拒绝|误报|不修改",
    "question": r"question|ask(?:ed)?|疑问|待确认",
}
_BETWEEN = r"[\s`*:：|,，;—–)）\]-]*"
_NOTE = re.compile(
    rf"(?:[\W_]|\d{{1,3}}[.)、]|\[x\])*(?P<id>[0-9a-f]{{8,16}})(?![0-9a-z]){_BETWEEN}(?P<rest>.*)",
    re.IGNORECASE,
)
_FORM = "`- ID: fixed|rejected|question: reason`"


class ReviewerNote(NamedTuple):
    claim: Claim
    reason: str


def read_notes(path: Path, ids: Collection[str]) -> dict[str, ReviewerNote]:
    """By finding. Headings and prose are passed over; an indented line continues a note."""
    notes: dict[str, ReviewerNote] = {}
    current = None
    for number, row in enumerate(read_text(path).splitlines(), 1):
        named = (m.start() for m in re.finditer("[0-9a-f]{16}", row) if m[0] in ids)
        start = 0 if current and row[:1].isspace() else next(named, 0)
        if match := _NOTE.match(row, start):
            where = f"{path}, line {number}"
            current = _finding_id(match["id"].lower(), ids, where)
            note = _note(match["rest"], where)
            if notes.setdefault(current, note) != note:
                raise UsageError(f"{where}: a second note on {current}; keep one")
        elif current and row[:1].isspace() and row.strip():
            reason = f"{notes[current].reason} {row.strip()}".strip()
            notes[current] = notes[current]._replace(reason=reason)
        elif row.strip():
            current = None
    if ids and not notes:
        raise UsageError(f"{path} holds no note; write each as {_FORM}")
    for finding_id, note in notes.items():
        if note.claim == "rejected" and not note.reason:
            raise UsageError(f"{path}: {finding_id} is rejected without a reason; add one")
    return notes


def _finding_id(typed: str, ids: Collection[str], where: str) -> str:
    found = [known for known in ids if known.startswith(typed)]
    if len(found) != 1:
        raise UsageError(f"{where}: {typed} is not the id of one finding in this report")
    return found[0]


def _note(text: str, where: str) -> ReviewerNote:
    for claim, words in _CLAIMS.items():
        if match := re.match(
            rf"(?:{words})(?![a-z])[\s*:：|,，;.。—–-]*(?:`[:：]\s*)?", text, re.I
        ):
            return ReviewerNote(claim, text[match.end() :].strip(" \t|"))
    raise UsageError(f"{where}: cannot tell what was done; write {_FORM}")
