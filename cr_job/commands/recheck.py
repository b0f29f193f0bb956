"""`cr-job recheck`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.git.repository import Repository
from cr_core.policy.source import current_policy, layers_of
from cr_core.settings import load_settings
from cr_job.commands.output_options import ReportArgument
from cr_job.domain.options import FailOn
from cr_job.recheck import states, view
from cr_job.recheck.notes import read_notes
from cr_job.render import console
from cr_job.render.json import read_report
from cr_job.team.accepted import ACCEPTED_PATH

log = logging.getLogger(__name__)


def recheck(
    report: ReportArgument,
    notes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Lines of `- ID: fixed|rejected|question: reason`."),
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Add the notes' rejections to .review/accepted.md.")
    ] = False,
    fail_on: Annotated[
        FailOn,
        typer.Option(case_sensitive=False, help="Exit 1 if a finding this severe is still open."),
    ] = "low",
) -> None:
    """Say which findings of a saved review are fixed, open or explained.

    It reads the working tree and asks no model. Fixed means that the quoted code is gone or,
    for a rule, that the rule no longer fires there.
    """
    if accept and not notes:
        raise UsageError("--accept takes its explanations from --notes FILE")
    review = read_report(report)
    if (repository := Repository.containing(Path.cwd())) is None:
        raise UsageError(
            "this is not a git repository; run it in the one that was reviewed. For files outside "
            "a repository, run `cr-job review PATH` again"
        )
    ids = [finding.fingerprint for finding in review.findings]
    layers = layers_of(current_policy(load_settings()), review.project)
    checked = states.recheck(review, repository, read_notes(notes, ids) if notes else {}, layers)
    console.show(view.rows(review, checked))
    if accept:
        log.info("entries added to %s: %d", ACCEPTED_PATH, states.accept(checked, repository))
    still_open = [one.finding for one in checked if one.state == "open"]
    raise typer.Exit(
        review.model_copy(update={"findings": still_open, "fail_on": fail_on}).exit_code
    )
