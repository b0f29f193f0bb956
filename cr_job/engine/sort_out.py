"""Which findings stand, and why each of the others is held back."""

from collections.abc import Sequence

from cr_core.secrets import redact
from cr_job.domain.finding_identity import with_fingerprints
from cr_job.domain.review import Finding, Source, Suppressed
from cr_job.engine.filters import is_doubted, least_confidence, reason_to_suppress
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.locked import unheeded
from cr_job.engine.rank import rank
from cr_job.engine.select.files import Selection
from cr_job.rules import apply_suppressions


def sort_out(
    inputs: ReviewInputs, selection: Selection, found: Sequence[tuple[Finding, Source | None]]
) -> tuple[list[Finding], list[Suppressed], list[str]]:
    """`found` has each finding with its earlier dismissal. The last list is of notices."""
    standing, held = [], []
    stamped = with_fingerprints([finding for finding, _ in found])
    for finding, (_, dismissal) in zip(stamped, found, strict=True):
        if finding.verdict == "refuted":
            held.append(Suppressed.of(finding, f"refuted: {finding.verification}"))
        elif is_doubted(inputs, finding):
            least = least_confidence(inputs, finding)
            held.append(
                Suppressed.of(finding, f"confidence {finding.confidence:g} is below {least:g}")
            )
        elif reason := reason_to_suppress(inputs, finding, dismissal):
            held.append(Suppressed.of(finding, redact(reason)))
        else:
            standing.append(finding)
    files = selection.files + selection.secrets_only
    locked = [finding for finding in standing if inputs.rules.lock_on(finding.rule_id)]
    others = [finding for finding in standing if not inputs.rules.lock_on(finding.rule_id)]
    head, is_whole_files = inputs.change.head, inputs.change.is_whole_files
    others, silenced, notices = apply_suppressions(others, files, head, is_whole_files)
    ranked, duplicates = rank(inputs, [*locked, *others])
    notebooks = inputs.selector.notebooks
    return (
        [*map(notebooks.on_file_lines, ranked)],
        [*map(notebooks.on_file_lines, (*held, *silenced, *duplicates))],
        [*map(notebooks.with_file_line, notices), *unheeded(inputs, locked, selection)],
    )
