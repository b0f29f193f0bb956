"""From a rule's matches to a finding: its place, its message and its suggestion."""

import re
from collections.abc import Mapping, Sequence

from cr_core.git.diff import FileDiff, Line
from cr_core.secrets import REDACTED, redact, redact_file
from cr_job.domain.diff_position import place
from cr_job.domain.review import Finding, Source
from cr_job.rules.passages import Match, Passage, TextPosition
from cr_job.rules.rule import Rule
from cr_job.rules.structure import METAVARIABLE
from cr_job.text.code import code_in
from cr_job.text.notebooks import is_notebook
from cr_job.text.syntax import error_count

_MAX_CAPTURE_CHARS = 60
_MAX_SUGGESTION_LINES = 30


def finding(
    rule: Rule,
    file: FileDiff,
    passage: Passage,
    added: Mapping[int, Line],
    anchor: int,
    matches: Sequence[Match],
) -> Finding:
    """One finding for all the rule's matches on the added line `anchor`."""
    numbers = range(matches[0].start.line, max(match.numbers.stop for match in matches))
    # Captures come from the real file, so they may hold what the diff has blanked.
    is_plain = all(REDACTED not in added[n].text for n in numbers if n in added)
    is_new = len(numbers) <= _MAX_SUGGESTION_LINES and all(n in added for n in numbers)
    can_rewrite = is_plain and is_new and not is_notebook(file.path)
    suggestion = _rewritten(rule, file, passage, matches, numbers) if can_rewrite else None
    lines = [added[anchor]] if suggestion is None else [added[number] for number in numbers]
    if suggestion and lines[0].text.endswith("\r"):
        ending = "\r" if lines[-1].text.endswith("\r") else ""
        suggestion = suggestion.replace("\n", "\r\n") + ending
    if suggestion and lines[0].text.startswith("\ufeff"):
        suggestion = "\ufeff" + suggestion
    message = rule.message if suggestion is not None else f"{rule.message}\n\n{rule.fix}".strip()
    shown = {
        name: _brief(text, passage, file.path) if is_plain else "…"
        for name, text in matches[0].captures.items()
        if name in message
    }
    return Finding(
        **place(file, lines),
        severity=rule.severity,
        category=rule.category,
        rule_id=rule.id,
        message=_expand(message, shown),
        suggestion=suggestion,
        sources=[Source(kind="rule", title=f"{rule.id} ({rule.source})")],
        detector="rule",
    )


def _brief(code: str, passage: Passage, path: str) -> str:
    if len(code) > _MAX_CAPTURE_CHARS or "\n" in code or "`" in code:
        return "…"
    # It may be from an unchanged line, where only the rest of the file shows it to be secret.
    return redact(code) if code in redact_file(passage.text, path) else "…"


def _expand(template: str, captures: Mapping[str, str]) -> str:
    if not captures:
        return template
    names = (re.escape(name) + ("(?![A-Z0-9_])" if name[-1].isupper() else "") for name in captures)
    return re.sub("|".join(sorted(names, reverse=True)), lambda name: captures[name[0]], template)


def _rewritten(
    rule: Rule, file: FileDiff, passage: Passage, matches: Sequence[Match], numbers: range
) -> str | None:
    start = TextPosition(numbers[0], 0)
    end = TextPosition(numbers[-1], len(passage.line(numbers[-1])))
    language = code_in(file.path, passage.text).language if rule.detector == "ast" else None
    indent = re.split(r"\S", passage.line(start.line), maxsplit=1)[0]
    parts: list[str] = []
    position = start
    for match in matches:
        if match.start < position:  # inside the match before it
            continue
        if match.rewrite is None:
            return None
        old = passage.between(match.start, match.end)
        new = _expand(match.rewrite.replace("\n", "\n" + indent), match.captures)
        if language and not _is_sound(match.rewrite, match, old, new, language):
            return None
        parts += passage.between(position, match.start), new
        position = min(match.end, end)
    text = "".join(parts) + passage.between(position, end)
    if text == passage.between(start, end) or "\ufffd" in text:  # not UTF-8: it would be damaged
        return None
    return text if text.strip() else ""


def _is_sound(rewrite: str, match: Match, old: str, new: str, language: str) -> bool:
    """False if a metavariable stayed unbound, or the result is no longer code."""
    is_bound = match.captures.keys() >= set(METAVARIABLE.findall(rewrite))
    return is_bound and error_count(new, language) <= error_count(old, language)
