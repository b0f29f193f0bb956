"""`kb-builder import`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.writer import open_writer
from cr_core.runtime.progress import progress
from cr_core.settings import load_settings
from kb_builder.commands.options import ProjectOption, SharedOption, chosen_project, working_on
from kb_builder.transfer import read_archive

log = logging.getLogger(__name__)


def import_(
    file: Annotated[Path, typer.Argument(help="JSON Lines, plain or gzip; - is standard input.")],
    project: ProjectOption = None,
    shared: SharedOption = False,
    revive: Annotated[
        bool, typer.Option("--revive", help="Load also what `forget` removed.")
    ] = False,
) -> None:
    chosen = chosen_project(load_settings(), project, shared)
    loads = read_archive(file, chosen if project or shared else None, chosen)
    if not loads:
        log.warning("%s has no rows", file)
    for name, load in loads.items():
        with (
            working_on(None if name == SHARED else name, name == SHARED, "write") as opened,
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
