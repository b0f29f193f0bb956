"""`kb-builder export`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.knowledge.writer import open_existing
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    or_group,
    working_on,
)
from kb_builder.transfer import write_archive

log = logging.getLogger(__name__)


def export(
    file: Annotated[
        Path, typer.Argument(help="A name that ends in .gz is compressed; - is standard output.")
    ] = Path("-"),
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    project = or_group(project, group)
    with working_on(project, shared, "read") as opened, open_existing(*opened, False) as writer:
        log.info("%s: %d entries exported", writer.project, write_archive(writer, file))
