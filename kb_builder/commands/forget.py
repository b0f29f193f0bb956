"""`kb-builder forget`"""

import logging
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.build.forgotten import mark
from cr_core.knowledge.writer import Changes, open_existing
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    or_group,
    working_on,
)

log = logging.getLogger(__name__)


def forget(
    entry: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="As `search --json` and `export` give it."),
    ] = None,
    mr: Annotated[
        list[int] | None, typer.Option(metavar="N", help="All that came from this merge request.")
    ] = None,
    author: Annotated[
        list[str] | None, typer.Option(metavar="USERNAME", help="Their comments, replies and name.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The whole project, which --project must name.")
    ] = False,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    project = or_group(project, group)
    authors = [name.strip().lstrip("@").lower() for name in author or []]
    marks = [mark("entry", id_) for id_ in entry or []] + [mark("mr", iid) for iid in mr or []]
    marks += [mark("author", name) for name in authors]
    if "" in authors:
        raise UsageError("--author needs a username")
    if everything == bool(marks):
        raise UsageError("give either --all, or any of --entry, --mr and --author")
    if everything and not (project or shared):
        raise UsageError("--all needs --project or --shared, so that nothing goes by mistake")
    with working_on(project, shared, "forget") as opened, open_existing(*opened) as writer:
        changes = Changes(removed=writer.clear()) if everything else writer.forget(marks)
    log.info("%s: %d removed, %d edited", writer.project, changes.removed, changes.updated)
    if not (changes.removed or changes.updated or everything):
        log.warning("nothing matched: check the spelling, and use --shared for a shared entry")
