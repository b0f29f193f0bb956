"""Options that several commands share, above all those that choose the entries to work on."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.git.project import current_project
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.sharing import EVERY_GROUP, group_scope, homes, is_for_many
from cr_core.knowledge.store.backends import scope_option
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.settings import Settings, load_settings
from kb_builder.store.projects import check_known, warn_of_typo
from kb_builder.store.working import Purpose, working_store

log = logging.getLogger(__name__)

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
GroupOption = Annotated[
    str | None,
    typer.Option("--group", metavar="G", help="The entries that a group's projects may see."),
]


def listed_names(values: list[str] | None) -> list[str]:
    """GitLab's names hold no commas or spaces, so one value may list several."""
    return [name.strip("/") for name in " ".join(values or []).replace(",", " ").split()]


def group_names(values: list[str]) -> list[str]:
    names = [_group_path(name.lower()) for name in listed_names(values) or [""]]
    return list(dict.fromkeys(names))


def _group_path(group: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)*", path := group.strip().strip("/")):
        raise UsageError(f"`{group}` is not a group's path, such as acme/shop")
    return path


def or_group(project: str | None, group: str | None) -> str | None:
    """With `group`, the scope that stands in for a project."""
    if group is None:
        return project
    if project is not None:
        raise UsageError("give --project or --group, not both")
    return group_scope(_group_path(group))


def chosen_project(settings: Settings, project: str | None, shared: bool = False) -> str:
    """What to pass to `open_writer` and `open_knowledge`."""
    if project is None:
        return SHARED if shared else current_project(settings)
    if shared:
        raise UsageError(f"give {scope_option(project).split()[0]} or --shared, not both")
    # Entries under a clone URL would be stored, and no review would find them.
    if (path := project.strip().strip("/")) in ("", SHARED) or ":" in path or path.endswith(".git"):
        raise UsageError(f"`{project}` is not a project's path, such as group/project")
    return path


@contextmanager
def working_on(
    project: str | None, shared: bool, purpose: Purpose, may_start: bool = False
) -> Iterator[tuple[Settings, str]]:
    """The settings that open the store, and whose entries to open in it.

    Unless the command may start a project, one that is named must be in the store.
    """
    settings = load_settings()
    scope = chosen_project(settings, project, shared)
    owner = scope = SHARED if scope == EVERY_GROUP else scope
    if uses_snapshots(settings) and is_for_many(scope):
        owner, scope = _home(settings, scope, purpose)
    if project is not None:
        (warn_of_typo if may_start else check_known)(settings, scope)
    with working_store(settings, owner, purpose) as settings:
        yield settings, scope


def _home(settings: Settings, scope: str, purpose: Purpose) -> tuple[str, str]:
    """The project whose snapshot holds these entries, and their scope in it."""
    at_home = EVERY_GROUP if scope == SHARED else scope
    if home := homes(settings).get(at_home):
        return home, at_home
    if scope != SHARED:
        group = scope.removesuffix("/*")
        raise UsageError(
            f"with snapshots, a group's entries are kept in one of its projects: set "
            f"CR_KB_SHARED={group}={group}/PROJECT here and for its reviews"
        )
    project = chosen_project(settings, None)
    if purpose == "write":
        log.warning(
            "these reach only %s; for every project, set CR_POLICY or CR_KB_SHARED to a project",
            project,
        )
    return project, SHARED
