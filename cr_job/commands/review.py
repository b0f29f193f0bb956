"""`cr-job review`"""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from cr_core.errors import UsageError
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_core.settings import load_settings
from cr_job.app.run import print_prompts, run_review
from cr_job.app.target import Target
from cr_job.commands.output_options import (
    CodequalityOption,
    FixPromptOption,
    PatchOption,
    SarifOption,
)
from cr_job.domain.options import Depth, FailOn, Options
from cr_job.forges.gitlab.urls import artifact_url
from cr_job.render.outputs import Outputs


def _option(flag: str, metavar: str | None, help_text: str, **more: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text, show_default=False, **more)


def review(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders, to be reviewed whole."),
    ] = None,
    mr: Annotated[str | None, _option("--mr", "URL", "A merge request.")] = None,
    post: Annotated[bool, _option("--post", None, "With --mr: post the review.")] = False,
    base: Annotated[str | None, _option("--base", "REF", "What --head adds to this.")] = None,
    head: Annotated[str | None, _option("--head", "REF", "With --base. Default: HEAD.")] = None,
    commit: Annotated[str | None, _option("--commit", "SHA", "One commit.")] = None,
    diff: Annotated[Path | None, _option("--diff", "FILE", "A patch; - is standard input.")] = None,
    staged: Annotated[bool, _option("--staged", None, "What is staged for commit.")] = False,
    author: Annotated[str | None, _option("--author", "NAME", "One person's net change.")] = None,
    since: Annotated[str | None, _option("--since", "DATE", "With --author.")] = None,
    until: Annotated[str | None, _option("--until", "DATE", "With --author; inclusive.")] = None,
    dry_run: Annotated[bool, _option("--dry-run", None, "Post nothing.")] = False,
    no_model: Annotated[bool, _option("--no-model", None, "Rules and secrets only.")] = False,
    show_prompts: Annotated[
        bool, _option("--show-prompts", None, "Print what would be sent, and ask no model.")
    ] = False,
    project: Annotated[str | None, _option("--project", "P", "Whose knowledge to use.")] = None,
    model: Annotated[
        list[str] | None, _option("--model", "NAME", "A served model; several make a panel.")
    ] = None,
    depth: Annotated[Depth | None, _option("--depth", None, "Default: standard.")] = None,
    fail_on: Annotated[
        FailOn | None, _option("--fail-on", None, "Exit 1 at this severity. Default: never.")
    ] = None,
    min_confidence: Annotated[
        float | None, _option("--min-confidence", "N", "Default: 0.7.", min=0, max=1)
    ] = None,
    spec: Annotated[
        list[Path] | None,
        _option("--spec", "FILE", "A document to check against.", exists=True, dir_okay=False),
    ] = None,
    full: Annotated[bool, _option("--full", None, "Review unchanged hunks again.")] = False,
    deadline: Annotated[
        float | None,
        _option("--deadline", "SECONDS", "Default: safely inside the job's timeout.", min=0),
    ] = None,
    json: JsonOption = None,
    sarif: SarifOption = None,
    codequality: CodequalityOption = None,
    html: HtmlOption = None,
    patch: PatchOption = None,
    fix_prompt: FixPromptOption = None,
) -> None:
    """Review a change, or whole files.

    In a merge request pipeline: that merge request, and post. Elsewhere: this branch and
    uncommitted work against the default branch, printed.

    Exits 0 if complete, 1 if the gate tripped, 2 on wrong usage, 3 if incomplete.
    """
    started = time.monotonic()
    settings = load_settings()
    if "" in (paths or ()):  # such as an unset shell variable; Path would read it as `.`
        raise UsageError("a path is empty")
    whole = tuple(map(Path, paths or ()))
    target = Target(
        mr, base, head, commit, diff, staged, author, since, until, post, dry_run, whole
    )
    seconds = settings.ci.seconds_left() if deadline is None else deadline
    options = Options(
        project=project or "",
        use_model=not no_model,
        models=tuple(dict.fromkeys(model or ())),
        depth=depth,
        fail_on=fail_on,
        min_confidence=min_confidence,
        specs=tuple(spec or ()),
        deadline=None if seconds is None else started + seconds,
        full=full,
        overview=not (staged or whole),  # a commit hook's reader is the author; files are no change
        run_by="job" if settings.ci.job_url else "command",
        job_url=settings.ci.job_url,
        report_url=artifact_url(settings.ci.job_url, html),
    )
    if show_prompts:
        print_prompts(target, settings, options)
        return
    outputs = Outputs(json, sarif, codequality, html, patch, fix_prompt)
    raise typer.Exit(run_review(target, settings, options, outputs))
