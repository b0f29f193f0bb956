"""What the author of a change should do about a review that failed or did not finish."""

from cr_job.domain.review import Review
from cr_job.domain.steps import NO_ROOM, OUT_OF_TIME, SUPERSEDED
from cr_job.text.wording import Wording

_STEPS_THAT_REFUSE_FILES = ("select", "rules")


def next_steps(review: Review) -> list[str]:
    """They hold only this program's own wording."""
    failed = [step for step in review.steps if step.status == "failed"]
    if any(step.cause == SUPERSEDED for step in failed):  # the newer push has a run of its own
        return []
    say, steps = Wording(review.language), []
    if review.gating and review.url:
        fix = say("next.gate", level=say(review.fail_on))
        steps.append(say.sentences(fix, say(f"next.dismissed.{review.run_by}")))
    if review.status == "complete" or review.has_failed("gate"):  # that cause says what to do
        return steps
    refused = [
        step
        for step in failed
        if NO_ROOM in step.cause
        or (step.name in _STEPS_THAT_REFUSE_FILES and OUT_OF_TIME not in step.cause)
    ]
    if refused:
        steps.append(say("next.files"))
    if others := [step for step in failed if step not in refused]:
        only_time = all(OUT_OF_TIME in step.cause for step in others)
        if_again = say("next.time" if only_time else "next.fault")
        steps.append(say.sentences(say(f"next.again.{review.run_by}"), if_again))
    return steps
