"""`kb-builder search`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cr_core.files.io import read_patch
from cr_core.git.diff import parse_patch
from cr_core.knowledge.reader import open_knowledge
from cr_core.runtime.cli import JsonOption
from cr_core.settings import load_settings
from kb_builder.commands.options import ProjectOption, chosen_project
from kb_builder.commands.output import hit_fields, print_hit, write_json
from kb_builder.store.projects import check_known

log = logging.getLogger(__name__)


def search(
    diff: Annotated[
        Path, typer.Option(metavar="FILE", help="A unified diff; - is standard input.")
    ],
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="The most hits to show.")] = 10,
    json: JsonOption = None,
    project: ProjectOption = None,
) -> None:
    settings = load_settings()
    name, files = chosen_project(settings, project), parse_patch(read_patch(diff))
    if project is not None:  # a new project may well ask what the shared entries give it
        check_known(settings, name, only_typos=True)
    with open_knowledge(settings, name) as knowledge:
        if not knowledge.facts().counts:
            log.info("%s has no entries of its own; only shared ones are searched", name)
        [hits] = knowledge.search([files], limit)
    if json:
        write_json(json, [hit_fields(hit) for hit in hits])
        return
    for hit in hits:
        print_hit(hit.kind, hit)
    if not hits:
        log.info("nothing in the knowledge base bears on this diff")
