"""`cr-job backtest`"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import ExitCode, UsageError
from cr_core.files.io import write_text
from cr_core.git.project import current_project
from cr_core.policy.source import current_policy, layers_of
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_core.settings import load_settings
from cr_job.app.run import require_model
from cr_job.backtest import history, run, show
from cr_job.backtest.cases import PastReview, read_cases
from cr_job.backtest.variants import Variant, variants
from cr_job.domain.options import Depth, Options
from cr_job.engine.team_files import read_team_files
from cr_job.render.outputs import STANDARD_OUTPUT, Outputs
from cr_job.team.layers import Team

USUAL_COUNT = 50


def backtest(
    project: Annotated[
        str | None, typer.Option(metavar="P", help="Whose history and knowledge to use.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"Default: {USUAL_COUNT}, or all cases.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON Lines, in place of GitLab's history.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT[=A,B]", help="knowledge, depth, model or threshold."),
    ] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A served model.")] = None,
    depth: Annotated[Depth | None, typer.Option(help="Default: standard.")] = None,
    no_model: Annotated[bool, typer.Option("--no-model", help="Rules and secrets only.")] = False,
    local_settings: Annotated[
        bool, typer.Option("--local-settings", help="Use .review/ as it is here, not as it was.")
    ] = False,
    json: JsonOption = None,
    html: HtmlOption = None,
) -> None:
    settings, outputs = load_settings(), Outputs(json=json, html=html)
    project = project or current_project(settings)
    options = Options(
        project, use_model=not no_model, models=tuple(model or ()), depth=depth, overview=False
    )
    require_model(settings, options)
    chosen = variants(compare or (), options)
    if layers := layers_of(current_policy(settings), project):
        team = Team.merged(layers)
        read_team_files(team)  # a fault in the policy is no fault of each merge request
        _refuse_locked(team, chosen)
    pasts: Iterable[PastReview]
    if cases:
        pasts = read_cases(cases, last)
        count = len(pasts)
    else:
        pasts, count = history.past_reviews(
            settings, project, last or USUAL_COUNT, local_settings, layers
        )
    if not count:
        raise UsageError(f"there is nothing to replay in {cases or project}")
    pasts = (replace(past, change=replace(past.change, layers=layers)) for past in pasts)
    result = run.backtest(pasts, count, chosen, settings)
    if json:
        write_text(json, result.model_dump_json(indent=1) + "\n")
    if html:
        write_text(html, show.backtest_page(result))
    if STANDARD_OUTPUT not in outputs.wanted.values():
        show.print_backtest(result)
    raise typer.Exit(ExitCode.INCOMPLETE if result.incomplete else ExitCode.OK)


def _refuse_locked(team: Team, chosen: Sequence[Variant]) -> None:
    """Else two variants would be the same review under different names."""
    layers = [level.layer for level in team.levels]
    for variant in chosen:
        for refusal in Team.merged(layers, variant.options).refusals[len(team.refusals) :]:
            raise UsageError(f"{refusal.text('en')}; to try another value, unset CR_POLICY")
