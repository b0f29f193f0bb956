"""Options that several commands share, above all those that choose the entries to work on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.git.project import current_project
from cr_core.knowledge.entry import SHARED
from cr_core.settings import Settings, load_settings
from kb_builder.store.working import Purpose, working_store

ProjectOption = Annotated[
    str | None,
    typer.Option(
        "--project",
        metavar="P",
        help="The project's path. Default: the CI project, else the git remote's, else `local`.",
    ),
]
MinutesOption = Annotated[
    float,
    typer.Option(metavar="N", min=0, help="For learning. The next run goes on where it stopped."),
]
SharedOption = Annotated[
    bool, typer.Option("--shared", help="The entries that every project's reviews may see.")
]


def chosen_project(settings: Settings, project: str | None, shared: bool = False) -> str:
    """What to pass to `open_writer` and `open_knowledge`."""
    if project is None:
        return SHARED if shared else current_project(settings)
    if shared:
        raise UsageError("give --project or --shared, not both")
    # Entries under a clone URL would be stored, and no review would find them.
    if (path := project.strip().strip("/")) in ("", SHARED) or ":" in path or path.endswith(".git"):
        raise UsageError(f"`{project}` is not a project's path, such as group/project")
    return path


@contextmanager
def working_on(
    project: str | None, shared: bool, purpose: Purpose
) -> Iterator[tuple[Settings, str]]:
    """The settings that open the store, and whose entries to open in it."""
    settings = load_settings()
    scope = chosen_project(settings, project, shared)
    owner = chosen_project(settings, None) if shared else scope
    with working_store(settings, owner, purpose) as settings:
        yield settings, scope
