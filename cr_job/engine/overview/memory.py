"""What still holds of an earlier overview. It never describes code that has left the diff."""

from collections.abc import Sequence

from cr_core.hashing import digest
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review_state import OverviewState
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.select.files import Selection
from cr_job.engine.version import prompt_version
from cr_job.team.config import wants_overview


def still_true(
    earlier: OverviewState | None,
    inputs: ReviewInputs,
    selection: Selection,
    hunks: Sequence[KeyedHunk],
) -> OverviewState | None:
    """None if this review has no overview."""
    if not (hunks and wants_overview(inputs.config, inputs.options)):
        return None
    writer = digest(inputs.config.language, prompt_version())
    if not earlier or earlier.writer != writer or inputs.options.full:
        earlier = OverviewState()
    keys = {keyed.key for keyed in hunks}
    unread = sorted(selection.skipped), sorted(selection.failed), inputs.change.missing
    subject = digest(sorted(keys), unread)
    return OverviewState(
        writer=writer,
        subject=subject,
        requests=earlier.requests,
        notes=[note for note in earlier.notes if keys.issuperset(note.hunks)],
        areas=[area for area in earlier.areas if keys.issuperset(area.hunks)],
        overview=earlier.overview if earlier.subject == subject else None,
    )
