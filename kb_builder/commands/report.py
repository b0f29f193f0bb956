"""`kb-builder report`"""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import mode
from typing import Annotated, Literal, TypeVar

import typer
from pydantic import BaseModel

from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_core.knowledge.writer import open_existing
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_core.runtime.progress import progress
from cr_core.settings import load_settings
from cr_core.text.chinese import is_chinese
from cr_core.text.dates import since_in_utc
from kb_builder.commands.options import ProjectOption, group_names, working_on
from kb_builder.lessons.curate import is_in_force_lesson, list_rules
from kb_builder.lessons.show import origin
from kb_builder.refresh.each_project import EachProject
from kb_builder.report.fleet import summarise_fleet
from kb_builder.report.fleet_tables import print_fleet
from kb_builder.report.fleet_wording import FleetWording
from kb_builder.report.merges import Merge, read_merges
from kb_builder.report.page import render_fleet, render_page
from kb_builder.report.statistics import TopLesson, summarise
from kb_builder.report.table import print_tables
from kb_builder.store.projects import projects_in

LESSONS = 30
_Figures = TypeVar("_Figures", bound=BaseModel)


def report(
    project: ProjectOption = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="G", help="Report on all its projects and subgroups; repeatable."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Count only what was written, or merged, since."),
    ] = None,
    language: Annotated[
        Literal["en", "zh"] | None,
        typer.Option(case_sensitive=False, help="Of a group's report. Default: of most reviews."),
    ] = None,
    json: JsonOption = None,
    html: HtmlOption = None,
) -> None:
    if json and json == html:
        raise UsageError("--json and --html cannot both go to one place")
    start = since_in_utc(since) if since else None
    if group is None:
        if language:
            raise UsageError("--language goes with --group, which takes a project's path too")
        _report_project(project, start, json, html)
    elif project is not None:
        raise UsageError("give --project or --group, not both")
    else:
        _report_fleet(group_names(group), start, language, json, html)


def _report_project(
    project: str | None, start: datetime | None, json: Path | None, html: Path | None
) -> None:
    with working_on(project, False, "read") as (settings, name):
        rules = [rule for rule in list_rules(settings, name) if is_in_force_lesson(rule)]
        with open_existing(settings, name, rebuild=False) as writer:
            entries = writer.entries()
    lessons = [
        TopLesson(text=r.text, note=origin(r), url=r.sources[0].url) for r in rules[:LESSONS]
    ]
    statistics = summarise(name, entries, lessons, start)
    _put_out(statistics, render_page, print_tables, json, html)


def _report_fleet(
    groups: list[str],
    start: datetime | None,
    language: str | None,
    json: Path | None,
    html: Path | None,
) -> None:
    """A project that cannot be read is named in the report, and then fails the command."""
    settings = load_settings()
    projects = projects_in(settings, groups)
    merges: dict[str, list[Merge]] = {}
    with EachProject(len(projects)) as each:
        with progress("projects", len(projects)) as state:
            for project in projects:
                with each.project(project):
                    if (own := read_merges(settings, project)) is not None:
                        merges[project] = own
                state.advance()
        left_out = {
            name: str(each.failures.get(name, "")) for name in projects if name not in merges
        }
        used = (merge.language for own in merges.values() for merge in own if merge.language)
        say = FleetWording(is_chinese(language or mode(list(used) or ["en"])))
        fleet = summarise_fleet(groups, merges, start, left_out)
        _put_out(fleet, partial(render_fleet, say=say), partial(print_fleet, say=say), json, html)


def _put_out(
    figures: _Figures,
    page: Callable[[_Figures], str],
    show: Callable[[_Figures], None],
    json: Path | None,
    html: Path | None,
) -> None:
    if json:
        write_text(json, figures.model_dump_json(indent=2) + "\n")
    if html:
        write_text(html, page(figures))
    if Path("-") not in (json, html):
        show(figures)
