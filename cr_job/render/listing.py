"""Code as it is shown to people: numbered lines with nothing hidden in them."""

from typing import Literal, NamedTuple

from cr_core.text.control_characters import visible
from cr_job.domain.review import Finding, Snippet
from cr_job.text import markdown

MAX_LINE_CHARS = 400


Role = Literal["context", "flagged", "removed", "added"]


class CodeLine(NamedTuple):
    number: int
    role: Role
    text: str


def one_line(text: str, limit: int | None = None) -> str:
    line = markdown.one_line(visible(text))
    return _shortened(line, limit) if limit else line


def replacement(finding: Finding) -> list[str]:
    """The lines that a finding's suggestion puts in place of its quote, without their endings."""
    if not finding.suggestion:
        return []
    return [line.removesuffix("\r") for line in finding.suggestion.removesuffix("\n").split("\n")]


def snippet_lines(snippet: Snippet, flagged: range = range(0)) -> list[CodeLine]:
    return [
        _line(number, "flagged" if number in flagged else "context", text)
        for number, text in enumerate(snippet.code.split("\n"), snippet.line)
    ]


def excerpt_of(finding: Finding) -> Snippet:
    return finding.excerpt or Snippet(file=finding.file, line=finding.line, code=finding.quote)


def finding_lines(finding: Finding) -> list[CodeLine]:
    return snippet_lines(excerpt_of(finding), range(finding.line, finding.end_line + 1))


def fix_lines(finding: Finding) -> list[CodeLine]:
    if finding.suggestion is None:
        return []
    old, new = finding.quote.split("\n"), replacement(finding)
    return [
        *(_line(number, "removed", text) for number, text in enumerate(old, finding.line)),
        *(_line(number, "added", text) for number, text in enumerate(new, finding.line)),
    ]


def _line(number: int, role: Role, text: str) -> CodeLine:
    return CodeLine(number, role, _shortened(visible(text).expandtabs(4), MAX_LINE_CHARS))


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
