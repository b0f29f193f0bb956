"""`kb-builder refresh`"""

from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.git.project import current_project
from cr_core.settings import load_settings
from cr_core.text.dates import since_in_utc
from kb_builder.commands.options import MinutesOption, listed_names
from kb_builder.learning import DEFAULT_MINUTES
from kb_builder.refresh import run


def refresh(
    project: Annotated[
        list[str] | None,
        typer.Option(
            help="A project's path; repeatable. Default: the CI project, else the git remote's."
        ),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(help="Every project of this group and its subgroups; repeatable."),
    ] = None,
    mr: Annotated[
        list[int] | None,
        typer.Option(
            metavar="IID",
            min=1,
            help="Only this merge request, now; repeatable. The next refresh is not affected.",
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="How far the first run goes back. Default: 12 months."),
    ] = None,
    reread: Annotated[
        bool, typer.Option("--reread", help="Read everything since --since again.")
    ] = False,
    reviewer_account: Annotated[
        list[str] | None,
        typer.Option(
            metavar="USERNAME",
            help="An account that cr-job posts as, unless GitLab marks it a bot; repeatable.",
        ),
    ] = None,
    learn_minutes: MinutesOption = DEFAULT_MINUTES,
) -> None:
    settings = load_settings()
    projects, groups = listed_names(project), listed_names(group)
    accounts = frozenset(name.lstrip("@").lower() for name in listed_names(reviewer_account))
    if not (projects or groups):
        projects = [current_project(settings)]
    if mr:
        if groups or len(projects) > 1 or since:
            raise UsageError("--mr goes with one --project, and without --group or --since")
        run.feed(settings, {projects[0]: mr}, accounts)
        return
    options = run.RefreshOptions(
        since_in_utc(since) if since else None, reread, accounts, learn_minutes
    )
    run.refresh(settings, projects, groups, options)
