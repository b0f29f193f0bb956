"""`kb-builder seed`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.store.place import is_server
from cr_core.knowledge.writer import open_existing, open_writer
from cr_core.runtime.progress import progress
from cr_core.settings import load_settings
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    chosen_project,
    or_group,
    working_on,
)
from kb_builder.seeding.comments import file_mark, load_seeds, read_seeds
from kb_builder.seeding.origins import origin_of

log = logging.getLogger(__name__)


def seed(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="YAML, JSON, JSON Lines, CSV, TSV or xlsx. None: the shipped seeds.",
        ),
    ] = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take out what these files gave; they may be gone.")
    ] = False,
) -> None:
    project = or_group(project, group)
    settings = load_settings()
    if not files:
        if remove:
            raise UsageError("--remove needs the files whose seeds are to go")
        # They suit every project, but a pipeline's credential for a server opens only its own.
        shared |= project is None and not (is_server(settings) and settings.ci.project_path)
        scope = chosen_project(settings, project, shared)
        # Each snapshot has its own copy of them, so they never go to the shared entries' home.
        place = working_on(None if shared else project, False, "write", may_start=True)
        with place as (store, own), open_writer(store, scope if shared else own) as writer:
            changes = writer.add_shipped_seeds()
        log.info("%s: %s", writer.project, changes)
        return
    chosen = chosen_project(settings, project, shared)
    loads = {chosen: []} if remove else read_seeds(files, settings, chosen, bool(project or shared))
    marks = {file_mark(origin_of(file, settings)) for file in files}
    for name, entries in loads.items():
        with (
            working_on(None if shared else name, shared, "write", may_start=not remove) as opened,
            (open_existing if remove else open_writer)(*opened) as writer,
            progress("loading", len(entries)) as state,
        ):
            changes = load_seeds(writer, entries, marks, state.advance)
        if remove and not changes.removed:
            raise UsageError(f"{name} has no seeds from {', '.join(map(str, files))}")
        log.info("%s: %s", name, changes)
