"""A model that cannot settle most of its own findings is guessing, also when it confirms one."""

from collections.abc import Iterable
from dataclasses import dataclass

from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.candidates import Candidate

WAVERED = "the verifier first refuted it, without evidence"
GUESSING = "the model could not back most of its findings"


@dataclass
class Reliability:
    """Of one review. A finding is unbacked if misquoted, unsure, or refuted without evidence."""

    judged: int = 0
    unbacked: int = 0

    def count(self, is_backed: bool) -> None:
        self.judged += 1
        self.unbacked += not is_backed

    @property
    def is_guessing(self) -> bool:
        return self.unbacked >= max(3, self.judged / 2)

    @property
    def is_hopeless(self) -> bool:
        """Only what could gate is still verified. This needs more: a bad start may be chance."""
        return self.unbacked >= max(5, self.judged * 2 / 3)

    def doubt_confirmations(self, inputs: ReviewInputs, candidates: Iterable[Candidate]) -> None:
        """They stay in the summary as unsure. One that gates is left as it is."""
        if self.is_guessing:
            inputs.steps.note("verify", "degraded", f"{GUESSING}; try `cr-job doctor --quality`")
        for candidate in (one for one in candidates if one.is_fresh and not one.finding.rule_id):
            finding = candidate.finding
            is_doubtful = self.is_guessing or candidate.was_refuted_without_evidence
            if (
                is_doubtful
                and finding.verdict == "confirmed"
                and not finding.gates(inputs.config.fail_on)
            ):
                candidate.update(
                    verdict="unsure", verification=GUESSING if self.is_guessing else WAVERED
                )
