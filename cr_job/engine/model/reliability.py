"""A model that cannot settle most of its own findings is guessing, also when it confirms one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cr_job.domain.review import Finding
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.candidates import Candidate

WAVERED = "the verifier first refuted it, without evidence"
GUESSING = "the model could not back most of its findings"


@dataclass
class Reliability:
    """Of one model in one review. Unbacked is misquoted, unsure, or refuted without evidence."""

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


def is_never_doubted(inputs: ReviewInputs, finding: Finding) -> bool:
    is_grave = finding.severity == "critical" or finding.would_gate(inputs.config.fail_on)
    return is_grave or bool(finding.rule_id)


def doubt_confirmations(
    inputs: ReviewInputs, candidates: Iterable[Candidate], by_model: Mapping[str, Reliability]
) -> None:
    """They stay in the summary as unsure, and advisory findings in its folded list."""
    guessing = {model for model, reliability in by_model.items() if reliability.is_guessing}
    if guessing:
        inputs.steps.note("verify", "degraded", f"{GUESSING}; try `cr-job doctor --quality`")
    for candidate in candidates:
        finding = candidate.finding
        is_guess = guessing.issuperset(finding.models)
        if is_guess and finding.advisory:
            candidate.update(must_fix=False)
        is_doubtful = candidate.is_fresh and (is_guess or candidate.was_refuted_without_evidence)
        if is_doubtful and finding.verdict == "confirmed" and not is_never_doubted(inputs, finding):
            candidate.update(verdict="unsure", verification=GUESSING if is_guess else WAVERED)
