"""Reasons, found without a model, to suppress a finding. In doubt the verifier decides."""

import re
from collections.abc import Sequence

from cr_core.knowledge.hits import Precedent
from cr_job.context.references import calls_on
from cr_job.context.source_file import SourceFile
from cr_job.domain.review import Finding, Source
from cr_job.engine.inputs import ReviewInputs
from cr_job.team.config import Config
from cr_job.text.path_kinds import is_test

_MOOT_IN_TESTS = ("performance", "design")
_BOILERPLATE = re.compile(
    r"(?:^|/)(?:manage\.py|[wa]sgi\.py|(?:package|module)-info\.java|(?:mvnw|gradlew)(?:\.\w+)?)$"
)
_PLAIN_CALL = re.compile(r"\s*(?:[\w.]+ *:?= *|return |await )*[\w.:>-]+\([\w\s.,]*\);?\s*")


def is_doubted(inputs: ReviewInputs, finding: Finding) -> bool:
    """It was confirmed, or at `fast` depth found, with less than `min_confidence`."""
    is_settled = finding.detector == "model" and finding.is_established
    return is_settled and finding.confidence < least_confidence(inputs, finding)


def least_confidence(inputs: ReviewInputs, finding: Finding) -> float:
    least, lock = inputs.config.min_confidence, inputs.rules.lock_on(finding.rule_id)
    return min(least, lock.config.min_confidence) if lock else least


def reason_to_suppress(
    inputs: ReviewInputs, finding: Finding, dismissal: Source | None
) -> str | None:
    """For a locked rule, only its own layer and those above it can give one."""
    if finding.severity == "critical":
        return None
    lock = inputs.rules.lock_on(finding.rule_id)
    if dismissal and not lock:
        return f"the team dismissed a similar finding: {dismissal.url or dismissal.title}"
    for accepted in inputs.accepted:
        if accepted.covers(finding) and not (lock and accepted.level > lock.level):
            return f"listed in {accepted.file}: {accepted.text}"
    return reason_to_ignore(finding, lock.config if lock else inputs.config)


async def precedents_of(inputs: ReviewInputs, findings: Sequence[Finding]) -> list[Precedent]:
    return await inputs.knowledge.precedents([finding.marker() for finding in findings])


def dismissal_in(precedent: Precedent) -> Source | None:
    return next(iter(Source.of(precedent.dismissed)), None) if precedent.dismissed else None


def reason_to_ignore(finding: Finding, config: Config) -> str | None:
    """Why a model's finding does not matter where it stands, even if it is true."""
    if finding.detector != "model" or finding.severity == "critical" or finding.side == "old":
        return None
    return _moot(finding) or _safe_call(finding, config)


def _moot(finding: Finding) -> str | None:
    # What a team's own rules or reviewers ask for matters wherever they ask for it.
    if finding.severity == "high" or finding.rule_id or finding.sources:
        return None
    if finding.category in _MOOT_IN_TESTS and is_test(finding.file):
        return f"a minor {finding.category} remark on test code"
    if finding.category in (*_MOOT_IN_TESTS, "convention") and _BOILERPLATE.search(finding.file):
        return f"a minor {finding.category} remark on framework boilerplate"
    return None


def _safe_call(finding: Finding, config: Config) -> str | None:
    """Every call on the lines is listed, and the finding can be about nothing else."""
    quote = SourceFile(finding.file, finding.quote)
    safe = {tuple(re.findall(r"\w+", name)[-2:]) for name in config.safe_calls}
    calls = calls_on(quote, range(1, len(quote.lines) + 1)) if safe else []
    if not calls or any(safe.isdisjoint([(c.name,), (c.receiver, c.name)]) for c in calls):
        return None
    name = calls[0].name
    is_named = re.search(rf"`(?:\w+\.)*{name}[`(]|\b{name}\(", finding.message, re.ASCII)
    if is_named or _PLAIN_CALL.fullmatch(finding.quote):
        return f"`{name}` is listed in safe_calls"
    return None
