"""`kb-builder export-model`"""

import logging
import shutil
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.embedding.embedder import model_folder
from cr_core.settings import load_settings
from kb_builder.commands.options import ProjectOption

log = logging.getLogger(__name__)


def export_model(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    project: ProjectOption = None,
) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty")
        shutil.copytree(model_folder(load_settings()), folder, dirs_exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {folder}: {error}") from error
    log.info("set CR_EMBEDDING_MODEL=%s", folder.absolute())
