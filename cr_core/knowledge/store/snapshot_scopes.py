"""Whose entries an unpacked snapshot holds: one project's, and those that it shares."""

from pathlib import Path

from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.sharing import EVERY_GROUP, group_scopes
from cr_core.knowledge.store.integrity import seal
from cr_core.knowledge.store.milvus import open_lite
from cr_core.knowledge.store.scope_names import scope_name


def foreign_scopes(root: Path, project: str) -> set[str]:
    scopes = {path.name for path in root.iterdir() if path.is_dir()}
    return scopes - set(map(scope_name, (project, *group_scopes(project), EVERY_GROUP, SHARED)))


def follow_rename(root: Path, project: str) -> None:
    """Packages move with their project, and its entries are then still under its old path."""
    new = scope_name(project)
    if len(foreign := foreign_scopes(root, project)) != 1 or (root / new).exists():
        return
    old = foreign.pop()
    for path in list(root.glob(f"{old}*")):
        path.rename(root / path.name.replace(old, new))
    for folder in (root / new).glob("*.db"):
        with open_lite(folder) as database:
            for name in database.collections():
                database.rename(name, name.replace(old, new))
        seal(folder)
