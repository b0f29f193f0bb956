"""What every rendering says of a review as a whole, and of one finding."""

from collections import Counter
from typing import Literal, NamedTuple

from cr_core.text.translation import translated
from cr_job.domain.review import SEVERITIES, Finding, Review, Step
from cr_job.text.wording import Wording

Tone = Literal["bad", "warn", "good"]


class Outcome(NamedTuple):
    headline: str
    detail: str
    tone: Tone


def outcome(review: Review) -> Outcome:
    """The verdict. Only a whole review by a model that found nothing has the tone `good`."""
    say = Wording(review.language)
    done = sum(file.status == "reviewed" for file in review.files)
    is_incomplete = review.status != "complete"
    lacks_model = review.model is None and done > 0
    degraded = [translated(step.name, say, "step") for step in troubled_steps(review)]
    cases: list[tuple[object, str, Tone]] = [
        (review.gating and is_incomplete, "gate_incomplete", "bad"),
        (review.gating, "gate", "bad"),
        (is_incomplete, "incomplete", "bad"),
        (not done and not review.findings, "nothing", "warn"),
        (lacks_model, "rules", "warn"),
        (review.findings, "findings", "warn"),
        (degraded, "degraded", "warn"),
        (True, "clean", "good"),
    ]
    name, tone = next((name, tone) for holds, name, tone in cases if holds)
    sentences = []
    if review.findings:
        counts = Counter(finding.severity for finding in review.findings)
        parts = [say("tally.part", n=counts[s], severity=say(s)) for s in SEVERITIES if counts[s]]
        sentences.append(say("tally", n=len(review.findings), parts=say(", ").join(parts)))
    elif done:
        sentences.append(say("tally.none" if tone == "good" else "tally.none_partial"))
    if review.gating:
        sentences.append(say("gate", n=len(review.gating), level=say(review.fail_on)))
    if review.files:
        sentences.append(say("coverage", done=done, n=len(review.files)))
    elif not is_incomplete and not review.notices:
        sentences.append(say("coverage.empty"))
    if is_incomplete:
        sentences.append(say("caveat.incomplete"))
    elif lacks_model:
        sentences.append(say("caveat.rules"))
    if degraded and not is_incomplete:
        sentences.append(say("caveat.degraded", steps=say(", ").join(degraded)))
    return Outcome(say(f"headline.{name}"), say.sentences(*sentences), tone)


def troubled_steps(review: Review) -> list[Step]:
    return [step for step in review.steps if step.status in ("degraded", "failed")]


def marks(finding: Finding, say: Wording) -> list[str]:
    """What sets a finding apart from an established fault in this change's new code."""
    keys = (
        None if finding.is_established else finding.verdict,
        None if finding.scope == "blocker" else finding.scope,
        None if finding.side == "new" else finding.side,
        "disputed" if finding.is_disputed else None,
    )
    return [say(key) for key in keys if key]


def marked_message(finding: Finding, say: Wording) -> str:
    return "".join(f"({mark}) " for mark in marks(finding, say)) + finding.message


def location(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}"


def check_name(finding: Finding) -> str:
    return finding.rule_id or finding.category
