"""The bodies of the bot's notes, and where on the diff each goes."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cr_core.comments.markers import hide, without_marker
from cr_core.git.diff import FileDiff, Line
from cr_core.secrets import redact
from cr_core.text.translation import translated
from cr_job.domain.diff_position import lines_at
from cr_job.domain.review import Finding, Review
from cr_job.render.next_steps import next_steps
from cr_job.render.summary import location, marked_message, marks, outcome, troubled_steps
from cr_job.render.walkthrough import walkthrough
from cr_job.text.short_paths import short_paths
from cr_job.text.wording import Wording
from cr_job.threads import sanitize
from cr_job.threads.ledger import Ledger, ledger_marker

TEXT_SHARE = 0.25  # of a summary's room; the ledger has the rest
BRIEF_MESSAGE_CHARS = 300
PROMPT_CODE_LINES = 12

# The templates pass every value that is not the bot's own wording through one of these.
_environment = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_environment.filters.update(
    prose=sanitize.prose,
    sentences=sanitize.sentences,
    code=sanitize.code,
    cell=sanitize.cell,
    translated=translated,
)
_environment.globals.update(
    link=sanitize.link,
    citation=sanitize.citation,
    location=location,
    marked_message=marked_message,
    marks=marks,
)


def anchor(finding: Finding, file: FileDiff) -> Line | None:
    """The line to comment on: the last changed one, so that the rest is shown above it."""
    lines = lines_at(file, finding.side, finding.line, finding.end_line)
    return next(
        (line for line in reversed(lines) if line.sign != " "), lines[-1] if lines else None
    )


def comment(
    finding: Finding,
    line: Line | None,
    review: Review,
    suggestion_fence: Callable[[str, int, int], str],
    is_brief: bool = False,
) -> str:
    marker = hide("finding", finding.marker())
    if is_brief:
        message = sanitize.shortened(finding.message, BRIEF_MESSAGE_CHARS)
        finding = finding.model_copy(update={"message": message, "suggestion": None})
    code, suggestion = finding.suggestion, ""
    if line and code is not None and finding.side == "new" and "<!-- cr-job" not in code:
        suggestion = suggestion_fence(code, line.new - finding.line, finding.end_line - line.new)
    text = _environment.get_template("comment.md.j2").render(
        finding=finding,
        say=Wording(review.language),
        suggestion=suggestion,
        prompt="" if is_brief else _assistant_prompt(finding, Wording(review.language)),
        is_on_its_line=line is not None,
        is_panel=", " in (review.model or "") and bool(finding.models),
    )
    return f"{text}\n\n{marker}"


def _assistant_prompt(finding: Finding, say: Wording) -> str:
    """One code block, to be copied whole."""
    place = location(finding) + (say.aside(say("old")) if finding.side == "old" else "")
    facts = {
        "prompt.place": place,
        "prompt.finding": finding.message,
        "test_outline": finding.test_outline,
    }
    rows = [
        f"{say(label).capitalize()}{say(': ')}{sanitize.shortened(text, 2000)}"
        for label, text in facts.items()
        if text
    ]
    code = (f"    {row[:200]}" for row in redact(finding.quote).splitlines()[:PROMPT_CODE_LINES])
    ask_first = say("prompt.ask_first") if finding.scope == "escalate" else ""
    task = say.sentences(ask_first, say("prompt.task"))
    heading = (say("prompt.code") + say(": ")).rstrip()
    return sanitize.block("\n".join([task, "", *rows, heading, *code]), "text")


def summary(review: Review, ledger: Ledger, max_note_bytes: int) -> str:
    inline = [f for f in review.findings if f.needs_thread(review.fail_on)]
    others = [f for f in review.findings if not f.needs_thread(review.fail_on)]
    listed = (*review.findings, *review.fixed, *review.suppressed)
    values = {
        "short": short_paths([*(one.path for one in review.files), *(one.file for one in listed)]),
        "walkthrough": walkthrough(review),
        "next_steps": next_steps(review),
        "review": review,
        "say": Wording(review.language),
        "outcome": outcome(review),
        "troubled": troubled_steps(review),
        "new": [finding for finding in inline if finding.first_seen == review.head_sha],
        "open": [finding for finding in inline if finding.first_seen != review.head_sha],
        "doubtful": [finding for finding in others if finding.must_fix],
        "minor": [finding for finding in others if not finding.must_fix],
        "unthreaded": sum(finding.thread_url is None for finding in review.findings),
        "unreviewed": sorted(
            (file for file in review.files if file.status != "reviewed"),
            key=lambda file: file.status != "failed",
        ),
    }
    template = _environment.get_template("summary.md.j2")
    texts = (template.render(values, rows=rows) for rows in (200, 40, 5))
    text = next((one for one in texts if len(one.encode()) <= max_note_bytes * TEXT_SHARE), None)
    return _with_ledger(text or template.render(values, rows=0), ledger, max_note_bytes)


def with_new_ledger(summary: str | None, ledger: Ledger, language: str, max_note_bytes: int) -> str:
    """What people see stays as it is. With no summary yet, it says that there is no verdict."""
    say = Wording(language)
    unfinished = f"### ⏳ {say('page.title')}{say(': ')}{say('headline.unfinished')}"
    text = without_marker(summary) if summary else unfinished
    return _with_ledger(text, ledger, max_note_bytes)


def _with_ledger(text: str, ledger: Ledger, max_note_bytes: int) -> str:
    text += "\n\n"
    return text + ledger_marker(ledger, max_note_bytes - len(text.encode()))
