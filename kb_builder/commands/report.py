"""`kb-builder report`"""

from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_core.knowledge.writer import open_existing
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_core.text.dates import since_in_utc
from kb_builder.commands.options import ProjectOption, working_on
from kb_builder.lessons.curate import is_in_force_lesson, list_rules
from kb_builder.lessons.show import origin
from kb_builder.report.page import render_page
from kb_builder.report.statistics import TopLesson, summarise
from kb_builder.report.table import print_tables

LESSONS = 30


def report(
    project: ProjectOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Count only what was written since.")
    ] = None,
    json: JsonOption = None,
    html: HtmlOption = None,
) -> None:
    if json and json == html:
        raise UsageError("--json and --html cannot both go to one place")
    start = since_in_utc(since) if since else None
    with working_on(project, False, "read") as (settings, name):
        rules = [rule for rule in list_rules(settings, name) if is_in_force_lesson(rule)]
        with open_existing(settings, name, rebuild=False) as writer:
            entries = writer.entries()
    lessons = [
        TopLesson(text=r.text, note=origin(r), url=r.sources[0].url) for r in rules[:LESSONS]
    ]
    statistics = summarise(name, entries, lessons, start)
    if json:
        write_text(json, statistics.model_dump_json(indent=2) + "\n")
    if html:
        write_text(html, render_page(statistics))
    if Path("-") not in (json, html):
        print_tables(statistics)
