"""Which thread, if any, is already about a finding."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from cr_core.comments.markers import FindingMarker
from cr_job.domain.finding_identity import is_graver, related, shared_wording, squeeze
from cr_job.domain.review import Finding
from cr_job.threads.discussion import Board, Thread

EDITED_CODE_SIMILARITY = 0.7
NEARBY_LINES = 2
PERSON_WORDING = 0.25  # people are terse, and word things their own way


def pair_up(findings: Sequence[Finding], board: Board) -> list[Thread | None]:
    """For each finding, the bot's thread on it. Several findings may share one."""

    def may_pair(thread: Thread, marker: FindingMarker, finding: Finding) -> bool:
        """A dismissal goes no further than what the person who gave it had before them."""
        if thread.id not in board.dismissers or marker.fingerprint == finding.fingerprint:
            return True
        return finding.detector != "secret" and related(marker.message, finding.message)

    own = board.own
    pairs = [
        next((t for t, marker in own if _is_same(marker, f)), None)
        or next((t for t, m in own if covers(m, f, t.line) and may_pair(t, m, f)), None)
        for f in findings
    ]
    taken = {thread.id for thread in pairs if thread}
    # A thread whose own code is gone may be about code that was since edited, moved or renamed.
    for thread, marker in own:
        for index, finding in enumerate(findings if thread.id not in taken else ()):
            is_free = pairs[index] is None
            if is_free and _has_become(marker, finding) and may_pair(thread, marker, finding):
                pairs[index] = thread
    return pairs


def covers(marker: FindingMarker, finding: Finding, line: int | None) -> bool:
    if _outgrows(finding, marker) or not _shares_code(marker, finding):
        return False
    if marker.file != finding.file:  # one fault, in an edit that repeats across files
        return finding.detector == "model" and marker.message == finding.message
    is_on_its_line = line is not None and finding.line <= line <= finding.end_line
    both_by_model = marker.detector == finding.detector == "model"
    return _is_same_kind(marker, finding) or (both_by_model and is_on_its_line)


def raised_by_person(finding: Finding, threads: Sequence[Thread]) -> Thread | None:
    """Naming the same variables is not yet raising the same concern."""
    for thread in threads:
        is_near = thread.line is not None and (
            finding.line - NEARBY_LINES <= thread.line <= finding.end_line + NEARBY_LINES
        )
        is_there = not thread.marker and thread.path == finding.file and is_near
        if (
            is_there
            and shared_wording(thread.body[:2000], finding.message, finding.quote) >= PERSON_WORDING
        ):
            return thread
    return None


def _is_same(marker: FindingMarker, finding: Finding) -> bool:
    return marker.fingerprint == finding.fingerprint and not _outgrows(finding, marker)


def _outgrows(finding: Finding, marker: FindingMarker) -> bool:
    """Another, graver fault must not hide in a lesser finding's thread."""
    return is_graver(finding, marker) and not related(marker.message, finding.message)


def _is_same_kind(marker: FindingMarker, finding: Finding) -> bool:
    if marker.rule_id and finding.rule_id:
        return marker.rule_id == finding.rule_id
    is_alike = marker.detector == finding.detector and marker.category == finding.category
    return is_alike or related(marker.message, finding.message)


def _shares_code(marker: FindingMarker, finding: Finding) -> bool:
    if marker.side != finding.side:
        return False
    theirs, ours = ({*map(squeeze, quote.split("\n"))} for quote in (marker.quote, finding.quote))
    return theirs == ours or any(sum(map(str.isalnum, line)) > 5 for line in theirs & ours)


def _has_become(marker: FindingMarker, finding: Finding) -> bool:
    if _outgrows(finding, marker) or not _is_same_kind(marker, finding):
        return False
    if marker.file != finding.file:
        return _shares_code(marker, finding)
    before, after = squeeze(marker.quote)[:500], squeeze(finding.quote)[:500]
    is_edited = SequenceMatcher(None, before, after).ratio() >= EDITED_CODE_SIMILARITY
    return is_edited and related(marker.message, finding.message)
