"""The bodies of the bot's notes, and where on the diff each goes."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cr_core.comments.markers import hide
from cr_core.git.diff import FileDiff, Line
from cr_job.domain.diff_position import lines_at
from cr_job.domain.review import Finding, Review
from cr_job.render.summary import location, marked_message, marks, outcome, troubled_steps
from cr_job.text.markdown import fenced
from cr_job.threads import sanitize
from cr_job.threads.ledger import Ledger, ledger_marker
from cr_job.threads.wording import NoteWording

MAX_SUMMARY_CHARS = 200_000  # beside the ledger, in a note of at most a million
MAX_SUGGESTION_OFFSET = 100  # GitLab's limit
MAX_SUGGESTION_CHARS = 20_000

# The templates pass every value that is not the bot's own wording through one of these.
_environment = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_environment.filters.update(prose=sanitize.prose, code=sanitize.code)
_environment.globals.update(
    link=sanitize.link, location=location, marked_message=marked_message, marks=marks
)


def anchor(finding: Finding, file: FileDiff) -> Line | None:
    """The line to comment on: the span's last changed one, so that GitLab shows the rest above."""
    lines = lines_at(file, finding.side, finding.line, finding.end_line)
    return next(
        (line for line in reversed(lines) if line.sign != " "), lines[-1] if lines else None
    )


def position(file: FileDiff, line: Line) -> dict[str, Any]:
    """An added line has only a new number, a removed one only an old, an unchanged one both."""
    numbers = {"old_line": line.old} if line.sign != "+" else {}
    numbers |= {"new_line": line.new} if line.sign != "-" else {}
    return {"old_path": file.old_path, "new_path": file.path, **numbers}


def comment(finding: Finding, line: Line, review: Review) -> str:
    text = _environment.get_template("comment.md.j2").render(
        finding=finding,
        say=NoteWording(review.language),
        suggestion=_suggestion(finding, line),
        is_panel=", " in (review.model or "") and bool(finding.models),
    )
    return f"{text}\n\n{hide('finding', finding.marker())}"


def summary(review: Review, ledger: Ledger) -> str:
    firm = [f for f in review.findings if f.is_established and f.scope != "follow-up"]
    values = {
        "review": review,
        "say": NoteWording(review.language),
        "outcome": outcome(review),
        "troubled": troubled_steps(review),
        "new": [finding for finding in firm if finding.first_seen == review.head_sha],
        "open": [finding for finding in firm if finding.first_seen != review.head_sha],
        "doubtful": [f for f in review.findings if not f.is_established or f.scope == "follow-up"],
        "unthreaded": sum(finding.thread_url is None for finding in review.findings),
        # A claim about code that is not there is noise; the report has it.
        "held": [finding for finding in review.suppressed if finding.excerpt],
        "unreviewed": sorted(
            (file for file in review.files if file.status != "reviewed"),
            key=lambda file: file.status != "failed",
        ),
    }
    template = _environment.get_template("summary.md.j2")
    texts = (template.render(values, rows=rows) for rows in (200, 40, 5, 0))
    text = next(text for text in texts if len(text) <= MAX_SUMMARY_CHARS)
    return f"{text}\n\n{ledger_marker(ledger)}"


def _suggestion(finding: Finding, line: Line) -> str:
    code = finding.suggestion
    above, below = line.new - finding.line, finding.end_line - line.new
    if code is None or finding.side == "old" or max(above, below) > MAX_SUGGESTION_OFFSET:
        return ""
    if len(code) > MAX_SUGGESTION_CHARS or not sanitize.is_safe_in_fence(code):
        return ""
    return fenced(code, f"suggestion:-{above}+{below}")
