"""When two findings are the same one, however they are worded and wherever the lines have moved.

A finding is compared with another finding, with a thread of the bot, or with a person's thread.
"""

from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import TypeVar

from cr_core.comments.markers import FindingMarker
from cr_core.comments.thread import Thread
from cr_core.hashing import digest
from cr_core.text.words import content_words
from cr_job.domain.review import SEVERITIES, Finding

# The least share of words that two messages must have in common.
SAME_WORDING = 0.8
RELATED_WORDING = 0.4
PERSON_WORDING = 0.25  # people are terse, and word things their own way

NEARBY_FINDING_LINES = 3
NEARBY_COMMENT_LINES = 2
EDITED_CODE_SIMILARITY = 0.7
TRIVIAL_LINE_CHARS = 5  # with no more letters and digits than this, a line identifies nothing
COMMENT_MARKS = ("#", "//", "/*", "--")  # a comment put after faulty code does not fix it
_Found = TypeVar("_Found", bound=Finding)


def is_convention(finding: Finding | FindingMarker) -> bool:
    return finding.category == "convention" and finding.severity in ("medium", "low")


def is_graver(finding: Finding, other: Finding | FindingMarker) -> bool:
    return SEVERITIES.index(finding.severity) < SEVERITIES.index(other.severity)


def squeeze(code: str) -> str:
    return "".join(code.split())


def code_and_kind(finding: Finding) -> tuple[str, str]:
    """What identifies a finding even after its file is renamed."""
    return squeeze(finding.quote), finding.rule_id or finding.category


def fingerprint(finding: Finding) -> str:
    """A secret's quote is blanked, so its finding arrives with a hint of the value here."""
    hint = finding.fingerprint if finding.detector == "secret" else ""
    code, kind = code_and_kind(finding)
    return digest(finding.file, code + hint, kind)


def with_fingerprints(findings: Iterable[_Found], seen: Counter[str]) -> list[_Found]:
    """Equal lines in one file are told apart by their order."""
    stamped = []
    for finding in findings:
        base = fingerprint(finding)
        unique = digest(base, seen[base]) if seen[base] else base
        seen[base] += 1
        stamped.append(finding.model_copy(update={"fingerprint": unique}))
    return stamped


def is_repeat(finding: Finding, known: Finding) -> bool:
    """The model said the same of the same lines again, so one verdict does for both."""
    is_comparable = _overlap(finding, known) and finding.rule_id == known.rule_id
    return is_comparable and not is_graver(finding, known) and _related(finding, known)


def is_repeat_nearby(finding: Finding, known: Finding) -> bool:
    """The model said the same in nearly the same words, but of a line beside it."""
    if abs(known.line - finding.line) > NEARBY_FINDING_LINES or is_graver(finding, known):
        return False
    return _shared_wording(known.message, finding.message) >= SAME_WORDING


def is_same_claim(finding: Finding, other: Finding) -> bool:
    """The model says the same of one file, wherever it says that the code is."""
    return finding.file == other.file and not is_graver(finding, other) and _related(finding, other)


def is_duplicate(finding: Finding, kept: Finding) -> bool:
    """`kept` reports the same fault and gates at least as much, so `finding` need not be shown."""
    gates_more = _can_gate(finding) and not _can_gate(kept)
    if gates_more or is_graver(finding, kept) or not _overlap(finding, kept):
        return False
    if finding.rule_id and kept.rule_id:
        return finding.rule_id == kept.rule_id
    same_span = (finding.line, finding.end_line) == (kept.line, kept.end_line)
    is_alike = same_span and finding.category == kept.category
    return _related(finding, kept) or (is_alike and not is_other_fault(finding, kept))


def is_other_fault(finding: Finding, other: Finding) -> bool:
    """The model listed both, in different words, so it means two faults even on one line."""
    were_listed_together = bool(finding.conversation) and finding.conversation == other.conversation
    return were_listed_together and not _related(finding, other)


def is_posted_as(finding: Finding, posted: FindingMarker) -> bool:
    """The bot's thread was opened for this very finding."""
    return posted.fingerprint == finding.fingerprint and not _is_graver_fault(finding, posted)


def is_covered_by(finding: Finding, posted: FindingMarker, thread_line: int | None) -> bool:
    """The bot's thread is about the same kind of fault in the same code, perhaps another copy."""
    if finding.advisory:  # one rule of the playbook has one thread, wherever it is broken
        return finding.rule_id == posted.rule_id
    if _is_graver_fault(finding, posted) or not _shares_code(finding, posted):
        return False
    if posted.file != finding.file:  # one fault, in an edit that repeats across files
        return finding.detector == "model" and posted.message == finding.message
    is_on_its_line = thread_line is not None and finding.line <= thread_line <= finding.end_line
    both_by_model = posted.detector == finding.detector == "model"
    return _is_same_kind(finding, posted) or (both_by_model and is_on_its_line)


def is_edited_form_of(finding: Finding, posted: FindingMarker) -> bool:
    """The bot's thread is about this fault, before its code was edited or changed files."""
    if _is_graver_fault(finding, posted) or not _is_same_kind(finding, posted):
        return False
    if posted.file != finding.file:
        return _shares_code(finding, posted)
    before, after = squeeze(posted.quote)[:500], squeeze(finding.quote)[:500]
    is_edited = SequenceMatcher(None, before, after).ratio() >= EDITED_CODE_SIMILARITY
    return is_edited and _related(finding, posted)


def shares_dismissal(finding: Finding, dismissed: FindingMarker) -> bool:
    """A dismissal extends to other findings only if they are worded alike, and never to secrets."""
    is_same_advice = finding.advisory and finding.rule_id == dismissed.rule_id
    if is_same_advice or dismissed.fingerprint == finding.fingerprint:
        return True
    return finding.detector != "secret" and _related(finding, dismissed)


def is_raised_by_person(finding: Finding, thread: Thread) -> bool:
    """Words of the quoted code are ignored: naming the same variables is not the same concern."""
    if not thread.position or thread.position.new_path != finding.file or thread.line is None:
        return False
    if max(finding.line - thread.line, thread.line - finding.end_line) > NEARBY_COMMENT_LINES:
        return False
    comment = thread.first.body[:2000]
    return _shared_wording(comment, finding.message, ignoring=finding.quote) >= PERSON_WORDING


def _can_gate(finding: Finding) -> bool:
    return finding.would_gate("low")


def _shared_wording(first: str, second: str, ignoring: str = "") -> float:
    """The share of the shorter text's content words that the other has too."""
    if first == second:
        return 1.0
    ignored = content_words(ignoring)
    left, right = (set(content_words(text)).difference(ignored) for text in (first, second))
    return len(left & right) / max(1, min(len(left), len(right)))


def _related(finding: Finding, other: Finding | FindingMarker) -> bool:
    return _shared_wording(finding.message, other.message) >= RELATED_WORDING


def _overlap(first: Finding, second: Finding) -> bool:
    in_one_file = (first.file, first.side) == (second.file, second.side)
    return in_one_file and first.line <= second.end_line and second.line <= first.end_line


def _is_graver_fault(finding: Finding, posted: FindingMarker) -> bool:
    """A different and more severe fault needs its own thread, even on the same code."""
    return is_graver(finding, posted) and not _related(finding, posted)


def _is_same_kind(finding: Finding, posted: FindingMarker) -> bool:
    if posted.rule_id and finding.rule_id:
        return posted.rule_id == finding.rule_id
    is_alike = posted.detector == finding.detector and posted.category == finding.category
    return is_alike or _related(finding, posted)


def _shares_code(finding: Finding, posted: FindingMarker) -> bool:
    if posted.side != finding.side:
        return False
    theirs, ours = ({*map(squeeze, one.quote.split("\n"))} for one in (posted, finding))
    lengths = (sum(map(str.isalnum, line)) for line in theirs & ours)
    return theirs == ours or any(length > TRIVIAL_LINE_CHARS for length in lengths)
