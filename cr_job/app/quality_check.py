"""`cr-job doctor --quality`: the model reviews small changes whose right answer is known."""

import asyncio
import logging
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel, ConfigDict

import seeds
from cr_core.errors import ExitCode, UsageError
from cr_core.files.io import parse_yaml
from cr_core.git.repository import Repository
from cr_core.llm.client import model_client
from cr_core.runtime.progress import Progress, progress
from cr_core.settings import Settings
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Finding, Review, Suppressed
from cr_job.engine.knowledge.child_process import KnowledgeProcess
from cr_job.engine.pipeline import review_change
from cr_job.sources.git import branch_change

Outcome = Literal["found", "missed", "wrongly refuted", "invented", "passed", "incomplete"]

_OPTIONS = Options(project="local", use_knowledge=False, overview=False)
_PROGRESS_LABEL = "Changes reviewed"
_REPORT_WIDTH = 100


class Fault(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str
    lines: list[str]  # pieces of the changed file, each of which occurs in it once


class Case(BaseModel):
    """One file of seeds/quality. Only the title and the files reach the model."""

    model_config = ConfigDict(extra="forbid")

    name: str
    title: str
    changed: dict[str, str]  # whole files; each line starts with +, - or a space, as in a diff
    unchanged: dict[str, str] = {}
    explanation: str
    fault: Fault | None = None

    @property
    def files_before(self) -> dict[str, str]:
        return self._files_without("+")

    @property
    def files_after(self) -> dict[str, str]:
        return self._files_without("-")

    def _files_without(self, sign: str) -> dict[str, str]:
        return self.unchanged | {
            path: "".join(f"{row[1:]}\n" for row in text.splitlines() if not row.startswith(sign))
            for path, text in self.changed.items()
        }

    def is_on_fault(self, finding: Finding) -> bool:
        if not self.fault or finding.file != self.fault.file or finding.side != "new":
            return False
        text = self.files_after[self.fault.file]
        for piece in self.fault.lines:
            first = text.count("\n", 0, text.index(piece)) + 1
            if finding.line <= first + piece.count("\n") and finding.end_line >= first:
                return True
        return False


@dataclass(frozen=True)
class Result:
    case: Case
    review: Review

    @property
    def model_findings(self) -> list[Finding]:
        """All that the model raised, whether or not the review kept it."""
        raised = (*self.review.findings, *self.review.suppressed)
        return [finding for finding in raised if finding.detector == "model"]

    @property
    def is_complete(self) -> bool:
        return self.review.status == "complete"

    @property
    def outcome(self) -> Outcome:
        """What a finding proves stands. That there is none counts only in a complete review."""
        shown = {self.outcome_of(finding) for finding in self.model_findings}
        for outcome in ("found", "wrongly refuted", "invented"):
            if outcome in shown:
                return outcome
        if not self.is_complete:
            return "incomplete"
        return "missed" if self.case.fault else "passed"

    def outcome_of(self, finding: Finding) -> Outcome | None:
        """None for a finding that counts neither way."""
        is_reported = finding.is_established and not isinstance(finding, Suppressed)
        if self.case.fault is None:
            return "invented" if is_reported and finding.severity != "low" else None
        if not self.case.is_on_fault(finding):
            return None
        if finding.verdict == "refuted":
            return "wrongly refuted"
        return "found" if is_reported else None


def check_quality(settings: Settings, show: Callable[[str], None]) -> ExitCode:
    """There is no pass mark: the exit code says only whether every review was complete."""
    results = asyncio.run(_review_cases(load_cases(), settings, show))
    show(_totals(results))
    return ExitCode.OK if all(result.is_complete for result in results) else ExitCode.INCOMPLETE


def load_cases() -> list[Case]:
    paths = sorted((Path(seeds.__file__).parent / "quality").glob("*.yml"))
    return [
        Case(name=path.stem, **parse_yaml(path.read_text(encoding="utf-8"), path.name))
        for path in paths
    ]


def commit_case(case: Case, folder: Path) -> Change:
    """Makes the empty `folder` a repository, so that the engine can search the case's files."""
    repository = Repository(folder)
    repository.run("init", "--quiet", "--template=")
    if not (folder / ".git").is_dir():
        raise UsageError("unset GIT_DIR: the cases must not be committed to your repository")
    # Unlike add and commit, fast-import does not depend on the user's identity or ignore files.
    stream = _commit("main", "Start", case.files_before)
    stream += _commit("change", case.title, case.files_after, parent="main")
    repository.run("fast-import", "--quiet", stdin=stream.encode())
    return branch_change(repository, "main", "change")


def _commit(branch: str, message: str, files: dict[str, str], parent: str = "") -> str:
    """One commit, in the format of git fast-import."""

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}"

    rows = [f"commit refs/heads/{branch}", "committer cr-job <> 0 +0000", data(message)]
    if parent:
        rows.append(f"from refs/heads/{parent}")
    rows += [f"M 100644 inline {path}\n{data(text)}" for path, text in files.items()]
    return "\n".join(rows) + "\n"


async def _review_cases(
    cases: Sequence[Case], settings: Settings, show: Callable[[str], None]
) -> list[Result]:
    # The client limits requests. Cases are limited too, so that a case's later questions find its
    # prompt still in the server's prefix cache.
    slots = asyncio.Semaphore(settings.model_concurrency)
    unopened_knowledge = KnowledgeProcess(settings)

    async def review(case: Case, done: Progress) -> Result:
        async with slots:
            with TemporaryDirectory() as folder:
                change = commit_case(case, Path(folder))
                reviewed = await review_change(change, _OPTIONS, client, unopened_knowledge)
        result = Result(case, reviewed.review)
        done.advance()
        show(_describe(result))
        return result

    async with model_client(settings) as client:
        model = await client.served()
        show(f"{model.name} reviews {len(cases)} small changes, with the default settings.\n")
        with _overall_progress(len(cases)) as done:
            return await asyncio.gather(*(review(case, done) for case in cases))


@contextmanager
def _overall_progress(total: int) -> Iterator[Progress]:
    """Logs one count for all cases. Each review's own bar would draw over the others'."""

    def is_overall(record: logging.LogRecord) -> bool:
        return record.getMessage().startswith(_PROGRESS_LABEL)

    log = logging.getLogger(progress.__module__)
    log.addFilter(is_overall)
    try:
        # Bars are drawn only on a terminal. The log keeps the real standard error.
        with redirect_stderr(StringIO()), progress(_PROGRESS_LABEL, total) as done:
            yield done
    finally:
        log.removeFilter(is_overall)


def _describe(result: Result) -> str:
    case = result.case
    details = [f"{'The fault' if case.fault else 'Sound'}: {case.explanation}"]
    for finding in result.model_findings:
        label = result.outcome_of(finding) or "not counted"
        place = f"{finding.file}:{finding.line}, {finding.severity}, {finding.verdict}"
        details.append(f"Model ({label}; {place}): {finding.message}")
        if isinstance(finding, Suppressed):
            details.append(f"Held back: {finding.reason}")
    if not result.is_complete:
        causes = (step.cause for step in result.review.steps if step.status == "failed")
        details.append(f"The review is incomplete: {'; '.join(causes)}")
    elif not result.model_findings:
        details.append("The model raised nothing.")
    wrapped = (
        textwrap.fill(detail, _REPORT_WIDTH, initial_indent="  ", subsequent_indent="    ")
        for detail in details
    )
    return "\n".join((f"{case.name}: {result.outcome}", *wrapped, ""))


def _totals(results: Sequence[Result]) -> str:
    faulty = Counter(result.outcome for result in results if result.case.fault)
    sound = Counter(result.outcome for result in results if not result.case.fault)
    rows = [
        f"{faulty.total()} changes with a fault: {faulty['found']} found, "
        f"{faulty['missed']} missed, {faulty['wrongly refuted']} wrongly refuted, "
        f"{faulty['incomplete']} incomplete",
        f"{sound.total()} sound changes: {sound['passed']} passed, "
        f"{sound['invented']} with an invented fault, {sound['incomplete']} incomplete",
    ]
    if unfinished := sum(not result.is_complete for result in results):
        rows.append(f"{unfinished} of the reviews did not complete; mend that and run this again.")
    caution = (
        f"{len(results)} cases are a small sample: they can show that a model is too weak, but not "
        "rank two good ones. Findings are matched by line, so read the messages above. "
        "`cr-job backtest` measures a model on your own history."
    )
    return "\n".join((*rows, "", textwrap.fill(caution, _REPORT_WIDTH)))
