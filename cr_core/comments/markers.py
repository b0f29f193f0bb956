"""Data hidden at the end of the bot's notes. Trust it only in notes of the bot's own user."""

import base64
import re
import zlib
from datetime import datetime
from typing import Literal, TypeVar

from pydantic import BaseModel

Severity = Literal["critical", "high", "medium", "low"]
Side = Literal["new", "old"]

_MARKER_START = "<!-- cr-job:"
_MARKER = re.compile(r"<!-- cr-job:(\w+):([A-Za-z0-9+/=]+) -->\s*\Z", re.ASCII)
_MAX_UNPACKED_BYTES = 100_000_000
_Payload = TypeVar("_Payload", bound=BaseModel)


class FindingMarker(BaseModel):
    """What a thread is about: enough to recognise it, re-check it and learn from its outcome."""

    version: int = 1
    fingerprint: str
    file: str
    line: int
    side: Side
    quote: str
    severity: Severity
    category: str
    rule_id: str | None
    detector: str
    message: str
    models: list[str]


class Withdrawal(BaseModel):
    """Why a thread's finding was taken back, and hashes of the code on which that rests."""

    reason: str
    head_sha: str
    places: list[str]
    passages: dict[str, list[str]]  # around each refuting line, by path
    is_fix: bool = False  # those lines were pushed after the finding was last confirmed


class AnswerMarker(BaseModel):
    """Which notes an answer is to. It counts against the limit even once they are deleted."""

    version: int = 1
    notes: list[int]
    asker: int  # of the last of them
    asked_at: datetime
    is_limit: bool = False  # it only says that too much was asked
    withdrawal: Withdrawal | None = None


def hide(name: Literal["finding", "ledger", "answer"], payload: BaseModel) -> str:
    packed = base64.b64encode(zlib.compress(payload.model_dump_json().encode()))
    return f"<!-- cr-job:{name}:{packed.decode()} -->"


def marker_name(body: str) -> str | None:
    match = _match(body)
    return match[1] if match else None


def answer_in(body: str) -> AnswerMarker | None:
    return reveal(body, AnswerMarker) if marker_name(body) == "answer" else None


def reveal(body: str, shape: type[_Payload]) -> _Payload | None:
    """The payload of the marker that ends `body`, if it is whole and of this shape."""
    if not (match := _match(body)):
        return None
    try:
        packed = base64.b64decode(match[2])
        return shape.model_validate_json(
            zlib.decompressobj().decompress(packed, _MAX_UNPACKED_BYTES)
        )
    except (ValueError, zlib.error):
        return None


def without_marker(body: str) -> str:
    """What people see of a note that ends with a marker."""
    return body.rpartition(_MARKER_START)[0].rstrip()


def _match(body: str) -> re.Match[str] | None:
    return _MARKER.match(body, max(body.rfind(_MARKER_START), 0))
