"""Turning proposed code into a replacement that applies cleanly, or into none."""

import ast
import warnings
from collections.abc import Sequence
from itertools import pairwise

from cr_core.files.encoding import is_utf8
from cr_core.git.trees import Tree
from cr_core.secrets import REDACTED, redact, redact_file
from cr_job.domain.finding_identity import squeeze
from cr_job.domain.review import Finding
from cr_job.text.code import code_in
from cr_job.text.indentation import in_style_of, indent_of
from cr_job.text.syntax import MAX_SOURCE_CHARS, error_count

MAX_SINGLE_CHECKS = 30  # in one file, since each parses it again


def whole_lines(proposed: str, claimed: str, actual: str, nearby: str) -> str | None:
    """The model replaces what it quoted (`claimed`), which may be part of a line, or unindented."""
    proposed, actual = _unwrapped(proposed), actual.replace("\r", "")
    if not proposed.strip():
        return None
    if squeeze(claimed) != squeeze(actual):
        if actual.count(claimed.strip()) != 1:
            return None
        before, _, after = actual.partition(claimed.strip())
        repeats_line = squeeze(proposed).startswith(squeeze(before)) and squeeze(proposed).endswith(
            squeeze(after)
        )
        if not repeats_line:
            return None if "\n" in proposed else before + proposed.strip() + after
    proposed = in_style_of(proposed, nearby)
    first, *rest = proposed.split("\n")
    indent, given = indent_of(actual), indent_of(first)
    is_meant_to_move = first.strip() == actual.partition("\n")[0].strip()
    if given.startswith(indent) and not is_meant_to_move:
        extra = given.removeprefix(indent)
        return "\n".join(row.removeprefix(extra) for row in (first, *rest))
    if not indent.startswith(given) or indent == given:
        return proposed
    missing = indent.removesuffix(given)
    below = [row for row in rest if row.strip()]
    opens_block = first.rstrip().endswith((":", "{", "(", "["))
    only_first_is_short = all(row.startswith(indent) for row in below) and not (
        opens_block and below and indent_of(below[0]) == indent
    )
    if not only_first_is_short:
        rest = [missing + row if row.strip() else row for row in rest]
    return "\n".join([missing + first, *rest])


def with_sound_fixes(findings: Sequence[Finding], head: Tree, is_transcoded: bool) -> list[Finding]:
    """One file's findings, less each suggestion that would damage it."""
    sound = [finding for finding in findings if _is_offerable(finding)]
    # GitLab would write the whole file back as UTF-8, and a patch would mix two encodings.
    if sound and (is_transcoded or not is_utf8(head.read_bytes(findings[0].file) or b"")):
        sound = []
    source = head.read(findings[0].file) if sound else None
    rows = (source or "").split("\n")
    # A bare patch may be of another version of the file, and then nothing can be checked.
    known = [f for f in sound if "\n".join(rows[f.line - 1 : f.end_line]) == f.quote]
    broken = _breaking(known, rows) if source and known else []
    safe_rows = redact_file(source, findings[0].file).split("\n") if source and known else []
    offered, widened = {*map(id, sound)} - {*map(id, broken)}, {*map(id, known)}
    return [
        (_with_next_line(finding, safe_rows) if id(finding) in widened else finding)
        if id(finding) in offered
        else finding.model_copy(update={"suggestion": None})
        for finding in findings
    ]


def _is_offerable(finding: Finding) -> bool:
    suggestion = finding.suggestion
    if suggestion is None or finding.side == "old" or redact(suggestion) != suggestion:
        return False
    # With a blanked secret, or in a file that is not UTF-8, the real bytes are not known.
    if any(mark in finding.quote + suggestion for mark in (REDACTED, "\ufffd")):
        return False
    return suggestion.replace("\r", "").rstrip() != finding.quote.replace("\r", "").rstrip()


def _breaking(findings: Sequence[Finding], rows: list[str]) -> list[Finding]:
    """Those whose fix stops the file from parsing. Most often one parse clears them all."""
    path = findings[0].file
    source, language, _ = code_in(path, "\n".join(rows))
    if not language or len(source) > MAX_SOURCE_CHARS:
        return []
    # The Python grammar of ast-grep accepts wrong indentation.
    is_python = language == "python" and _is_python(source)
    errors = 0 if is_python else error_count(source, language)

    def parses(fixes: Sequence[Finding]) -> bool:
        fixed = list(rows)
        for fix in reversed(fixes):
            fixed[fix.line - 1 : fix.end_line] = (
                fix.suggestion.split("\n") if fix.suggestion else []
            )
        text = code_in(path, "\n".join(fixed)).text
        return _is_python(text) if is_python else error_count(text, language) <= errors

    in_order = sorted(findings, key=lambda finding: finding.line)
    if all(a.end_line < b.line for a, b in pairwise(in_order)) and parses(in_order):
        return []
    tried, untried = findings[:MAX_SINGLE_CHECKS], findings[MAX_SINGLE_CHECKS:]
    return [*(finding for finding in tried if not parses([finding])), *untried]


def _with_next_line(finding: Finding, rows: Sequence[str]) -> Finding:
    """`git apply` needs a line after a fix, which the diff lacks if the fix ends its hunk."""
    excerpt, following = finding.excerpt, rows[finding.end_line : finding.end_line + 2]
    is_last = excerpt and excerpt.line + excerpt.code.count("\n") == finding.end_line
    if not (excerpt and is_last) or following in ([], [""]):
        return finding
    excerpt = excerpt.model_copy(update={"code": f"{excerpt.code}\n{following[0]}"})
    return finding.model_copy(
        update={"excerpt": excerpt, "excerpt_lacks_newline": len(following) == 1}
    )


def _is_python(source: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _unwrapped(code: str) -> str:
    rows = code.replace("\r", "").strip("\n").split("\n")
    if len(rows) > 2 and rows[0].startswith("```") and rows[-1].strip() == "```":
        rows = rows[1:-1]
    return "\n".join(rows)
