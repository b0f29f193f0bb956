"""`kb-builder refresh`"""

from datetime import datetime
from typing import Annotated

import typer

from kb_builder.commands.since import since_option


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
    since: Annotated[
        datetime | None, since_option("How far the first run goes back. Default: 12 months.")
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
) -> None:
    """Learn from the merge requests that were merged since the last run."""
    from cr_core.git.project import current_project
    from cr_core.settings import load_settings
    from kb_builder.refresh import run

    settings = load_settings()
    projects, groups = _names(project), _names(group)
    accounts = frozenset(name.lstrip("@").lower() for name in _names(reviewer_account))
    if not (projects or groups):
        projects = [current_project(settings)]
    run.refresh(settings, projects, groups, run.RefreshOptions(since, reread, accounts))


def _names(values: list[str] | None) -> list[str]:
    """GitLab's names hold no commas or spaces, so one value may list several."""
    return [name.strip("/") for name in " ".join(values or []).replace(",", " ").split()]
