"""`kb-builder report`"""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from kb_builder.commands.options import ProjectOption, chosen_project
from kb_builder.commands.since import since_option


def report(
    project: ProjectOption = None,
    since: Annotated[datetime | None, since_option("Count only what was written since.")] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JSON; - is standard output.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page; - is standard output.")
    ] = None,
) -> None:
    """Show what became of the findings, and which rules are worth muting."""
    from cr_core.files.io import write_text
    from cr_core.settings import load_settings
    from kb_builder.report.collect import collect
    from kb_builder.report.page import render_page
    from kb_builder.report.table import print_tables

    if json and json == html:
        raise UsageError("--json and --html cannot both go to one place")
    settings = load_settings()
    statistics = collect(settings, chosen_project(settings, project), since)
    if json:
        write_text(json, statistics.model_dump_json(indent=2) + "\n")
    if html:
        write_text(html, render_page(statistics))
    if Path("-") not in (json, html):
        print_tables(statistics)
