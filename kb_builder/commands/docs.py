"""`kb-builder docs`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.entry import DocumentKind
from cr_core.knowledge.writer import open_existing, open_writer
from cr_core.runtime.progress import progress
from cr_core.settings import load_settings
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    or_group,
    working_on,
)
from kb_builder.seeding.documents import find_documents, outdated, read_documents, stored_under

log = logging.getLogger(__name__)


def docs(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Files or folders: Markdown, text, OpenAPI, docx, xlsx, PDF."
        ),
    ],
    kind: Annotated[
        DocumentKind | None,
        typer.Option(case_sensitive=False, help="Default: guessed for each document."),
    ] = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take out what these paths gave; they may be gone.")
    ] = False,
) -> None:
    project = or_group(project, group)
    settings = load_settings()
    files = [] if remove else find_documents(paths)
    entries = read_documents(files, paths, kind, settings)
    with (
        working_on(project, shared, "write", may_start=not remove) as opened,
        (open_existing if remove else open_writer)(*opened) as writer,
    ):
        stored = stored_under(writer, paths, files, settings)
        if not (entries or stored):
            raise UsageError(f"there are no documents in {', '.join(map(str, paths))}")
        with progress("loading", len(entries)) as state:
            changes = writer.upsert(entries, state.advance)
        old = set(stored) if remove else outdated(stored, files)
        changes.removed = writer.delete(old - {entry.id for entry in entries})
    log.info("%s: %s", writer.project, changes)
