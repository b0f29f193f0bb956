"""A pipeline's review, made by the service. The job only waits, and writes the reports."""

import logging
from typing import get_args

from cr_core.errors import ExitCode, UsageError
from cr_core.settings import Settings
from cr_job.app.ending import unfinished
from cr_job.app.failure_language import failure_language, read_checkout
from cr_job.app.service_client import ServiceClient, ServiceError
from cr_job.app.target import Target
from cr_job.domain.options import FailOn, Options
from cr_job.domain.review import Review
from cr_job.domain.steps import SUPERSEDED
from cr_job.render.outputs import Outputs
from cr_job.text.wording import Wording

log = logging.getLogger(__name__)

_GATES = ("never", *(gate for gate in get_args(FailOn) if gate != "never"))  # loosest first


def review_by_service(
    target: Target, settings: Settings, options: Options, outputs: Outputs
) -> ExitCode:
    _refuse_flags(target, options)
    ci = settings.ci
    # In a merged-results pipeline or a merge train, CI_COMMIT_SHA is a temporary merge.
    head = ci.merge_request_source_branch_sha or ci.commit_sha
    client, code = ServiceClient(settings, options.deadline), ExitCode.INCOMPLETE
    language = failure_language(settings, "", read_checkout)
    log.info("asking %s for the review", client.url)
    try:
        answer = client.review()
    except ServiceError as error:
        review = unfinished(options, str(error), language)
    except KeyboardInterrupt:
        outputs.write(unfinished(options, "interrupted", language))
        raise
    else:
        review = answer.review
        if review.has_failed("review"):
            # It may not have read the team's gate. The template tells that by the missing head.
            update = {"head_sha": None, "fail_on": options.fail_on or review.fail_on}
            if review.language == "en":  # the service's default, where it could read no settings
                review = review.model_copy(update={"language": language})
            review = review.model_copy(update=update)
        elif head and review.head_sha == head:
            review, code = _with_gate(review, options.fail_on), answer.exit_code
        else:
            review = unfinished(options, SUPERSEDED, review.language)
    as_this_job = {name: getattr(options, name) for name in ("run_by", "job_url", "report_url")}
    outputs.write(review.model_copy(update=as_this_job))
    return review.exit_code or code


def _refuse_flags(target: Target, options: Options) -> None:
    """A merge request has one review, which every job that asks is given."""
    given = {
        "--depth": options.depth,
        "--min-confidence": options.min_confidence is not None,
        "--model": options.models,
        "--no-model": not options.use_model,
        "--spec": options.specs,
        "--project": options.project,
        "--full": options.full,
        "--dry-run": target.dry_run,
    }
    if flags := [flag for flag, value in given.items() if value]:
        raise UsageError(
            f"{', '.join(flags)} cannot be used with the service (CR_SERVICE_URL), which reviews "
            "by its own settings and those of .review/config.yml"
        )


def _with_gate(review: Review, fail_on: FailOn | None) -> Review:
    """The job's gate may be stricter than the one that the service went by, never looser."""
    if fail_on is None or fail_on == review.fail_on:
        return review
    if _GATES.index(fail_on) < _GATES.index(review.fail_on):
        raise UsageError(
            f"--fail-on {fail_on} cannot lower this project's gate, which is {review.fail_on}; "
            "change fail_on in .review/config.yml"
        )
    gated = review.model_copy(update={"fail_on": fail_on})
    # Under that gate the service would have skipped no draft, and left no such finding unsure.
    was_skipped = any(step.name == "select" and step.status == "skipped" for step in review.steps)
    if was_skipped or any(f.would_gate(fail_on) and not f.is_established for f in gated.findings):
        return gated.failed("gate", Wording(review.language)("service.gate", level=fail_on))
    return gated
