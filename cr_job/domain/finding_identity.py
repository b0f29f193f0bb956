"""When two findings are the same one, however they are worded and wherever the lines have moved."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from cr_core.comments.markers import FindingMarker
from cr_core.hashing import digest
from cr_job.domain.review import SEVERITIES, Finding

RELATED_WORDING = 0.4
COMMENT_MARKS = ("#", "//", "/*", "--")  # a comment put after faulty code does not fix it
_Found = TypeVar("_Found", bound=Finding)


def is_convention(finding: Finding | FindingMarker) -> bool:
    return finding.category == "convention" and finding.severity in ("medium", "low")


def is_graver(finding: Finding, other: Finding | FindingMarker) -> bool:
    return SEVERITIES.index(finding.severity) < SEVERITIES.index(other.severity)


def squeeze(code: str) -> str:
    return "".join(code.split())


def fingerprint(finding: Finding) -> str:
    """A secret's quote is blanked, so its finding comes with a hint of the value."""
    hint = finding.fingerprint if finding.detector == "secret" else ""
    return digest(finding.file, squeeze(finding.quote) + hint, finding.rule_id or finding.category)


def with_fingerprints(findings: Iterable[_Found], seen: Counter[str]) -> list[_Found]:
    """Equal lines in one file are told apart by their order."""
    stamped = []
    for finding in findings:
        base = fingerprint(finding)
        unique = digest(base, seen[base]) if seen[base] else base
        seen[base] += 1
        stamped.append(finding.model_copy(update={"fingerprint": unique}))
    return stamped


def shared_wording(first: str, second: str, ignoring: str = "") -> float:
    """The share of the shorter text's telling words that the other has too."""
    from cr_core.text.words import content_words

    if first == second:
        return 1.0
    ignored = content_words(ignoring)
    left, right = (set(content_words(text)).difference(ignored) for text in (first, second))
    return len(left & right) / max(1, min(len(left), len(right)))


def related(first: str, second: str) -> bool:
    return shared_wording(first, second) >= RELATED_WORDING


def overlap(first: Finding, second: Finding) -> bool:
    in_one_file = (first.file, first.side) == (second.file, second.side)
    return in_one_file and first.line <= second.end_line and second.line <= first.end_line


def same_fault(first: Finding, second: Finding) -> bool:
    if not overlap(first, second):
        return False
    if first.rule_id and second.rule_id:
        return first.rule_id == second.rule_id
    same_span = (first.line, first.end_line) == (second.line, second.end_line)
    return (same_span and first.category == second.category) or related(
        first.message, second.message
    )
