"""`cr-job rules`."""

from pathlib import Path
from typing import Annotated

import typer

rules = typer.Typer(help="Check and list rules.", no_args_is_help=True, rich_markup_mode=None)


@rules.command()
def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Rules files (default: all the rules in use)."),
    ] = None,
) -> None:
    """Validate rules, and try each on its own good and bad examples."""
    from cr_job.app.rule_commands import check_rules

    raise typer.Exit(check_rules(files or []))


@rules.command("list")
def list_(
    path: Annotated[
        Path | None, typer.Argument(help="Show only the rules that apply to this file or folder.")
    ] = None,
) -> None:
    """Show the rules in use: the team's, then those of the packs."""
    from cr_job.app.rule_commands import list_rules

    list_rules(path)
