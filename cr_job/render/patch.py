"""The suggested fixes as one patch for `git apply`, made from the findings' excerpts alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cr_core.secrets import REDACTED
from cr_core.text.translation import translated
from cr_job.domain.review import Finding, Review
from cr_job.render.listing import excerpt_of, one_line, replacement
from cr_job.render.summary import location
from cr_job.text.wording import Wording

CONTEXT = 3
_BOM = "\ufeff"


class _Edit(NamedTuple):
    """Lines `start` up to `stop` become `lines`, which have their endings."""

    start: int
    stop: int
    lines: list[str]


@dataclass
class _File:
    known: dict[int, str] = field(default_factory=dict)  # lines by number, with their endings
    taken: set[int] = field(default_factory=set)
    edits: dict[int, _Edit] = field(default_factory=dict)  # by the line of the finding

    def is_exact(self, number: int) -> bool:
        return number in self.known and _is_exact(self.known[number])


def render(review: Review) -> str:
    files: dict[str, _File] = defaultdict(_File)
    for finding in review.findings:
        if finding.side == "new":
            files[finding.file].known.update(excerpt_lines(finding))
    rows = []
    for finding in review.findings:
        if finding.suggestion is not None and (reason := _add(files[finding.file], finding)):
            row = f"# Left out: {one_line(location(finding))}: {reason}\n"
            rows.append(translated(row, Wording(review.language)))
    for path, file in sorted(files.items()):
        if file.edits:
            old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
            rows += f"diff --git {old} {new}\n--- {old}\n+++ {new}\n", *_hunks(file)
    return "".join(rows)


def replacement_text(finding: Finding) -> list[str]:
    """The suggested lines, with the line endings and byte-order mark of those they replace."""
    excerpt = excerpt_lines(finding)
    first, last = excerpt[finding.line], excerpt[finding.end_line]
    sample = first if first.endswith("\n") else excerpt.get(finding.line - 1, "")
    ending = "\r\n" if sample.endswith("\r\n") else "\n"
    lines = [line + ending for line in replacement(finding)]
    if lines and first.startswith(_BOM):
        lines[0] = _BOM + lines[0].removeprefix(_BOM)
    if lines and not last.endswith("\n"):
        lines[-1] = lines[-1].removesuffix(ending)
    return [line for line in lines if line]


def obstacle(finding: Finding) -> str | None:
    """Why a tool should not apply this finding's suggestion unattended."""
    if not finding.is_established:
        return f"the finding is {finding.verdict}"
    if finding.side == "old":
        return "the code was removed"
    if not _is_exact(finding.file + finding.quote):
        return "its lines hold a secret, or are not UTF-8"
    return None


def _is_exact(text: str) -> bool:
    """Whether the report's copy is byte for byte what the repository has."""
    return REDACTED not in text and "\ufffd" not in text


def excerpt_lines(finding: Finding) -> dict[int, str]:
    """By number, with their endings."""
    excerpt = excerpt_of(finding)
    lines = [line + "\n" for line in excerpt.code.split("\n")]
    if finding.excerpt_lacks_newline:
        lines[-1] = lines[-1][:-1]
    return dict(enumerate(lines, excerpt.line))


def _add(file: _File, finding: Finding) -> str | None:
    """Take the finding's fix into the file's edits, or say why not."""
    span = range(finding.line, finding.end_line + 1)
    if reason := obstacle(finding):
        return reason
    if file.taken.intersection(span):
        return "it overlaps the fix of a more important finding"
    start, stop, lines = span.start, span.stop, replacement_text(finding)
    while lines and start < stop and lines[-1] == file.known[stop - 1]:
        stop, lines = stop - 1, lines[:-1]
    while lines and start < stop and lines[0] == file.known[start]:
        start, lines = start + 1, lines[1:]
    if start == stop and not lines:
        return "it changes nothing"
    # git applies a hunk without trailing context only at the end of the file.
    if not (file.is_exact(stop) or (stop > max(file.known) and _ends_file(finding))):
        return "the line after it is not known exactly"
    file.taken.update(span)
    file.edits[finding.line] = _Edit(start, stop, lines)
    return None


def _ends_file(finding: Finding) -> bool:
    """An excerpt stops at its quote if the file does, or if the diff came without context."""
    has_margin = finding.line == 1 or excerpt_of(finding).line < finding.line
    return finding.excerpt_lacks_newline or has_margin


def _hunks(file: _File) -> Iterator[str]:
    groups: list[tuple[int, int, list[_Edit]]] = []
    for _, edit in sorted(file.edits.items()):
        start, stop = edit.start, edit.stop
        while start > edit.start - CONTEXT and file.is_exact(start - 1):
            start -= 1
        while stop < edit.stop + CONTEXT and file.is_exact(stop):
            stop += 1
        edits = [edit]
        if groups and start <= groups[-1][1]:
            start, _, earlier = groups.pop()
            edits = [*earlier, edit]
        groups.append((start, stop, edits))
    shift = 0
    for start, stop, edits in groups:
        rows, position = [], start
        for edit in edits:
            rows += [" " + file.known[number] for number in range(position, edit.start)]
            rows += ["-" + file.known[number] for number in range(edit.start, edit.stop)]
            rows += ["+" + line for line in edit.lines]
            position = edit.stop
        rows += [" " + file.known[number] for number in range(position, stop)]
        new_count = sum(row[0] != "-" for row in rows)
        yield f"@@ -{start},{stop - start} +{start + shift - (not new_count)},{new_count} @@\n"
        for row in rows:
            yield row if row.endswith("\n") else row + "\n\\ No newline at end of file\n"
        shift += new_count - (stop - start)


def _quoted(path: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda match: f"\\{ord(match[0]):03o}", path)
    return path if escaped == path and " " not in path else f'"{escaped}"'
