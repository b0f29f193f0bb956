"""`kb-builder import`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.entry import HISTORY, SHARED
from cr_core.knowledge.sharing import EVERY_GROUP, homes, is_for_many
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.knowledge.writer import open_writer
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
from kb_builder.transfer import read_archive

log = logging.getLogger(__name__)


def import_(
    file: Annotated[Path, typer.Argument(help="JSON Lines, plain or gzip; - is standard input.")],
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
    revive: Annotated[
        bool, typer.Option("--revive", help="Load also what `forget` removed.")
    ] = False,
) -> None:
    project = or_group(project, group)
    settings = load_settings()
    chosen = chosen_project(settings, project, shared)
    loads = read_archive(file, chosen if project or shared else None, chosen)
    if not loads:
        log.warning("%s has no rows", file)
    for name, load in loads.items():
        if uses_snapshots(settings) and is_for_many(name):
            home = homes(settings).get(EVERY_GROUP if name == SHARED else name)
            if home and any(entry.kind in HISTORY for entry in load.entries):
                raise UsageError(
                    f"{file} has threads, which quote code that the readers of {home} may not "
                    "see; import them with --project, or share curated comments and documents"
                )
    for name, load in loads.items():
        named = None if name == SHARED else name
        with (
            working_on(named, name == SHARED, "write", may_start=True) as opened,
            open_writer(*opened) as writer,
        ):
            with progress("importing", len(load.entries)) as state:
                changes = writer.upsert(load.entries, state.advance, revive)
            if load.forgotten:
                writer.keep_out(load.forgotten)
            for key, value in load.state.items():
                writer.set_state(key, value)
        skipped = f", {load.skipped} skipped (by a bot, or empty)" if load.skipped else ""
        log.info("%s: %s%s", name, changes, skipped)
        if kept_out := len({entry.id for entry in load.entries}) - sum(vars(changes).values()):
            log.info("%s: %d were forgotten and stay out; --revive loads them", name, kept_out)
