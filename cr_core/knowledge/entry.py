"""The one schema of everything that the knowledge base holds."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from cr_core.knowledge.review_record import ReviewRecord
from cr_core.secrets import redact
from cr_core.secrets.files import holds_secrets
from cr_core.text.words import own_words

SHARED = "(shared)"  # stands in for a project: entries that every project's reviews may see
SHIPPED = "shipped"  # the origin of the seeds that come with the product
REMEMBERED = "remember"  # the origin of a rule that someone gave the reviewer in a note
PROPOSAL = "proposal"  # the category of such a rule, unless they were a Maintainer

DocumentKind = Literal["standard", "spec", "requirement", "architecture"]
RecordKind = Literal["review", "unfixed"]
Kind = Literal[
    "seed", "thread", "finding", "change", "curation", "concern", "rule", RecordKind, DocumentKind
]
Outcome = Literal["none", "acted", "dismissed"]
RECORDS = get_args(RecordKind)  # for statistics; they never reach a review
HISTORY = ("thread", "finding", "change", *RECORDS)  # from GitLab, not written for the store
DERIVED = ("concern", "rule", "curation")  # made of other entries; they reach reviews as playbook

# With these limits an entry always fits one Milvus string.
MAX_TEXT_BYTES = 20_000
MAX_CODE_BYTES = 4_000
_MAX_REPLY_BYTES, _MAX_REPLIES = 500, 8
_MAX_KEY_BYTES = 6_000
_MAX_LABEL_BYTES = 400

Time = Annotated[
    datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC))
]


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    author: str = ""
    body: str


class Learning(BaseModel):
    """What `kb-builder learn` keeps about a thread's concern, or about a rule."""

    model_config = ConfigDict(frozen=True)

    read: str = ""  # a concern: a hash of the comment that was read
    offers: int = 0  # a concern: how often the model was asked to make a rule of it
    is_compared: bool = False  # the rules most like it ask for something else
    exception: str = ""
    paths: tuple[str, ...] = ()  # of an added rule; a learned one has those of its threads
    example: str = ""  # a thread's id
    proposed_regex: str = ""
    regex: str = ""  # the proposed one, once it has agreed with the threads and the replay
    replayed: int | None = None
    unasked: int = 0
    is_ignored: bool = False
    mrs_at_replay: int = 0


class Entry(BaseModel):
    """Which fields each kind uses is listed in docs/knowledge-base.md."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(min_length=1, max_length=1000)  # stable, and unique within the project
    kind: Kind
    text: str  # the comment, the bot's message, the section, or a merged change's title
    title: str = ""  # a section's heading path
    code: str = ""  # plain lines without diff signs; a thread's last line is the commented one
    fix: str = ""
    path: str = ""
    language: str = ""
    keys: tuple[str, ...] = ()  # a section's endpoints and field names; a change's paths
    origin: str = ""  # the file that it was loaded from
    url: str = ""
    mr: int | None = Field(None, ge=0, lt=2**63)
    author: str = ""
    mr_author: str = ""
    created_at: Time | None = None
    settled_at: Time | None = None  # when its replies and outcome were known, if that was later
    replies: tuple[Reply, ...] = ()
    outcome: Outcome = "none"
    reason: str = ""  # why it was dismissed, or what someone explained to the reviewer
    dismissed_by: int = 0  # the user's id, so that a dismissal outlasts their membership
    is_objected_to: bool = False  # by the MR's author alone: it is counted, and teaches nothing
    is_withdrawn: bool = False  # dismissed by the reviewer itself, which only hints at later ones
    reactions: str = ""  # a hash of who gave 👍 and 👎, which shows a later change
    category: str = ""
    severity: str = ""
    rule_id: str = ""
    models: tuple[str, ...] = ()
    learning: Learning = Learning()
    review: ReviewRecord | None = None

    @model_validator(mode="after")
    def _curated_text_is_never_cut(self) -> Self:
        if self.kind not in HISTORY:
            limits = {"text": MAX_TEXT_BYTES, "code": MAX_CODE_BYTES, "fix": MAX_CODE_BYTES}
            for name, limit in limits.items():
                if len(getattr(self, name).encode(errors="replace")) > limit:
                    raise ValueError(f"its {name} is over the limit of {limit:,} bytes; split it")
        return self

    @property
    def known_since(self) -> int:
        """Seconds since 1970. An entry without a date was always known."""
        times = [time.timestamp() for time in (self.created_at, self.settled_at) if time]
        return int(max([0, *times]))

    @property
    def occasion(self) -> object:
        """Its MR. Shared threads come from several projects, whose numbers overlap."""
        return self.id if self.mr is None else (self.url.partition("/-/")[0], self.mr)

    def digest(self) -> str:
        fields = repr(self.model_dump(exclude_defaults=True))
        return hashlib.sha256(fields.encode()).hexdigest()[:32]

    def without_code(self) -> "Entry":
        """Without quoted or suggested code, for a thread on a file of secrets."""
        said = {"text": own_words(self.text), "reason": own_words(self.reason)}
        replies = tuple(Reply(author=one.author, body=own_words(one.body)) for one in self.replies)
        return self.model_copy(update={**said, "replies": replies, "code": "", "fix": ""})

    def storable(self) -> "Entry":
        """Redacted, then cut to the limits. In that order: half a secret is not recognised."""
        return (self.without_code() if holds_secrets(self.path) else self)._cleaned()

    def _cleaned(self) -> "Entry":
        replies = self.replies[-_MAX_REPLIES:]
        # Only its reply tells `forget` whose words the reason is.
        earlier = [reply for reply in self.replies[:-_MAX_REPLIES] if reply.body == self.reason]
        replies = (earlier[0], *replies[1:]) if earlier else replies
        fields: dict[str, Any] = {
            "id": self.id.encode(errors="replace").decode(),
            "text": _clean(self.text, MAX_TEXT_BYTES, self.path),
            "code": _clean(self.code, -MAX_CODE_BYTES, self.path),
            "fix": _clean(self.fix, MAX_CODE_BYTES, self.path),
            "reason": _clean(self.reason, 2 * _MAX_REPLY_BYTES),
            "keys": _whole_lines(self.keys, _MAX_KEY_BYTES),
            "models": _whole_lines(self.models, _MAX_LABEL_BYTES),
            "replies": tuple(
                Reply(author=_clean(reply.author, 100), body=_clean(reply.body, _MAX_REPLY_BYTES))
                for reply in replies
            ),
        }
        for name, value in self:
            if name not in fields and isinstance(value, str):
                fields[name] = _clean(value, _MAX_LABEL_BYTES * (3 if name in _LONG_LABELS else 1))
        return self.model_copy(update=fields)


_LONG_LABELS = ("title", "url")


def _clean(text: str, limit: int, path: str = "") -> str:
    """A negative limit keeps the end."""
    content = redact(text, path).encode(errors="replace") if text else b""
    return (content[:limit] if limit > 0 else content[limit:]).decode(errors="ignore")


def _whole_lines(values: tuple[str, ...], limit: int) -> tuple[str, ...]:
    return tuple(_clean("".join(f"{value}\n" for value in values), limit).split("\n")[:-1])


def commented_code(hunk: str, lines: int = 8) -> str:
    """An entry's `code` from diff text that ends at the commented line."""
    rows = [row for row in hunk.rstrip("\n").split("\n") if not row.startswith(("@@", "\\"))]
    if all(row[:1] in "+- \r" for row in rows):
        other_side = "+" if rows and rows[-1].startswith("-") else "-"
        rows = [row[1:].rstrip("\r") for row in rows if not row.startswith(other_side)]
    # Redacted before it is cut: what marks a value as secret may be in the lines that go.
    return "\n".join(redact("\n".join(rows)).split("\n")[-lines:])
