"""The Review: the one value that a run yields and that every output renders."""

from typing import TYPE_CHECKING, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict

from cr_core.comments.markers import FindingMarker, Severity, Side
from cr_core.errors import ExitCode
from cr_core.llm.usage import Usage
from cr_core.secrets import redact
from cr_job.domain.options import Depth, FailOn, RunBy

if TYPE_CHECKING:
    from cr_core.knowledge.hits import Hit

SCHEMA_VERSION = 1
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # most severe first

Category = Literal[
    "bug", "security", "concurrency", "performance", "contract", "design", "business", "convention"
]
Scope = Literal["blocker", "follow-up", "escalate"]
Detector = Literal["model", "rule", "secret"]
Verdict = Literal[
    "confirmed",  # by the verifier, or by code
    "unchecked",  # an advisory finding, and any at `fast` depth, gets no second question
    "unsure",
    "unverified",  # its trace or its verification failed
    "refuted",
]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Source(Value):
    """What a finding is based on: a rule, a past thread, a lesson or a document."""

    kind: str
    title: str
    url: str | None = None

    @classmethod
    def of(cls, hit: "Hit") -> list["Source"]:
        """A lesson is cited once, by its latest thread."""
        return [
            cls(kind=hit.kind, title=hit.note or link.title, url=link.url)
            for link in hit.sources[:1]
        ]


class Snippet(Value):
    """Lines of one file, and why they are shown."""

    label: str = ""
    file: str
    line: int
    code: str

    @property
    def numbers(self) -> range:
        return range(self.line, self.line + self.code.count("\n") + 1)


class Finding(Value):
    file: str
    line: int
    end_line: int
    side: Side = "new"
    severity: Severity
    must_fix: bool = True  # if not, it is true but minor: it is listed, and gets no thread
    advisory: bool = False  # of a playbook rule: it does not gate, and stands for all its places
    category: Category
    scope: Scope = "blocker"
    rule_id: str | None = None
    message: str
    suggestion: str | None = None  # replaces lines `line` to `end_line` whole; "" deletes them
    test_outline: str = ""  # a test that would show the fault, in the model's words
    confidence: float = 1.0  # the verifier's; the finder's until then, and at `fast` depth
    sources: list[Source] = []
    fingerprint: str = ""
    detector: Detector
    verdict: Verdict = "confirmed"
    quote: str  # lines `line` to `end_line` exactly, each with its \r if it has one
    excerpt: Snippet | None = None  # the quote with up to three lines on each side
    excerpt_lacks_newline: bool = False  # it ends the file, which has no final newline
    trace: list[Snippet] = []
    verification: str = ""  # the verifier's reasoning, or why there is none
    models: list[str] = []
    conversation: str = ""  # a random id, shared by what one model raised in one unit at one time
    thread_url: str | None = None
    is_disputed: bool = False  # by the merge request's author; only if it does not gate
    first_seen: str = ""  # the head commit at which it was first reported

    @property
    def is_established(self) -> bool:
        return self.verdict in ("confirmed", "unchecked")

    def marker(self) -> FindingMarker:
        return FindingMarker(**self.model_dump(include=set(FindingMarker.model_fields)))

    def rated(self, severity: Severity, must_fix: bool) -> Self:
        """A critical or high finding must always be fixed, and one that need not be is low."""
        must_fix = must_fix or severity in ("critical", "high")
        return self.model_copy(
            update={"severity": severity if must_fix else "low", "must_fix": must_fix}
        )

    def gates(self, fail_on: FailOn) -> bool:
        return self.is_established and self.would_gate(fail_on)

    def needs_thread(self, fail_on: FailOn) -> bool:
        """A minor finding gets one only if it gates, since it can be dismissed nowhere else."""
        is_ours = self.is_established and self.scope != "follow-up"
        return is_ours and (self.must_fix or self.gates(fail_on))

    def would_gate(self, fail_on: FailOn) -> bool:
        """Whether it gates if it is true."""
        if fail_on == "never" or self.advisory or self.scope == "follow-up":
            return False
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(fail_on)


class Suppressed(Finding):
    reason: str
    is_duplicate: bool = False  # another finding stands for it, until that one is dismissed

    @classmethod
    def of(cls, finding: Finding, reason: str, is_duplicate: bool = False) -> "Suppressed":
        return cls(**dict(finding) | {"reason": reason, "is_duplicate": is_duplicate})


class Step(Value):
    name: str
    status: Literal["success", "degraded", "failed", "skipped"]
    cause: str = ""
    seconds: float = 0


class FileResult(Value):
    path: str
    status: Literal["reviewed", "skipped", "failed"]
    reason: str = ""
    added: int = 0
    removed: int = 0


class FileSummary(Value):
    """What one file's change does."""

    path: str
    text: str = ""
    is_routine: bool = False  # it only renames, moves, formats or wires up


class Area(Value):
    """Files that lie together, and what their changes do."""

    title: str = ""
    text: str = ""
    files: list[FileSummary]


class IssueCheck(Value):
    """An issue that the merge request closes, compared with the whole change."""

    title: str
    url: str
    not_done: list[str] = []  # empty if a change was found for each thing that it asks for


class Overview(Value):
    """What the change does, in the model's words. It never bears on the verdict."""

    summary: str = ""
    areas: list[Area] = []  # of a large change only
    issues: list[IssueCheck] = []


class Review(Value):
    schema_version: int = SCHEMA_VERSION
    review_id: str
    timestamp: str
    input_diff_hash: str
    model: str | None
    status: Literal["complete", "incomplete"]
    project: str = ""
    title: str = ""
    url: str | None = None  # of the merge request
    base_sha: str | None = None
    head_sha: str | None = None  # None for uncommitted work and patches
    depth: Depth = "standard"
    fail_on: FailOn = "never"
    language: str = "en"
    steps: list[Step] = []
    files: list[FileResult] = []
    usage: Usage = Usage()
    findings: list[Finding] = []  # most important first
    suppressed: list[Suppressed] = []
    fixed: list[Finding] = []  # reported on an earlier push, and gone since
    notices: list[str] = []  # such as a suppression that was listed and not honoured
    overview: Overview | None = None
    run_by: RunBy = "command"
    job_url: str | None = None  # of the CI job that made the review
    report_url: str | None = None  # of that job's HTML report

    def failed(self, step: str, cause: str) -> "Review":
        steps = [*self.steps, Step(name=step, status="failed", cause=redact(cause))]
        return self.model_copy(update={"status": "incomplete", "steps": steps})

    def has_failed(self, step: str) -> bool:
        return any(one.name == step and one.status == "failed" for one in self.steps)

    @property
    def gating(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.gates(self.fail_on)]

    @property
    def exit_code(self) -> ExitCode:
        if self.gating:
            return ExitCode.GATE_TRIPPED
        return ExitCode.OK if self.status == "complete" else ExitCode.INCOMPLETE
