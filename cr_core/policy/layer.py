"""One folder that is laid out as `.review/` is: a repository's own, or one of the policy's."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import quote

from cr_core.errors import UsageError
from cr_core.files.io import decode
from cr_core.git.trees import Tree

OWN_FOLDER = ".review/"
CONFIG_FILES = ("config.yml", "config.yaml")
ACCEPTED_FILE, GUIDE_FILE = "accepted.md", "AGENTS.md"
# The folders of a layer, and the types of file in each.
SUFFIXES = {
    "rules": (".yml", ".yaml"),
    "standards": (".md", ".markdown", ".txt", ".rst"),
    "comments": (".yml", ".yaml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx"),
}


def belongs_in(folder: str, path: str) -> bool:
    file = PurePosixPath(path.lower())
    is_readme = file.stem == "readme" and folder != "rules"
    return file.suffix in SUFFIXES[folder] and not is_readme


@dataclass(frozen=True, eq=False)
class Layer:
    """Paths are relative to its folder."""

    tree: Tree
    folder: str = OWN_FOLDER  # it ends with a slash, or is empty
    tree_url: str | None = None  # the tree's files are at <tree_url>/<path>

    @property
    def is_policy(self) -> bool:
        return self.folder != OWN_FOLDER

    @property
    def name(self) -> str:
        return self.name_of("").removesuffix(":")

    def name_of(self, path: str) -> str:
        """What messages call the file."""
        return f"{'policy:' if self.is_policy else ''}{self.folder}{path}"

    def url_of(self, path: str) -> str | None:
        return f"{self.tree_url}/{quote(self.folder + path)}" if self.tree_url else None

    def read(self, path: str) -> str | None:
        content = self.tree.read_bytes(self.folder + path)
        return None if content is None else decode(content, self.name_of(path))

    def files_in(self, folder: str) -> dict[str, bytes]:
        """Of one of the folders in SUFFIXES."""
        paths = [p for p in self._paths if p.startswith(f"{folder}/") and belongs_in(folder, p)]
        self.tree.preload(self.folder + path for path in paths)
        files = {}
        for path in paths:
            if (content := self.tree.read_bytes(self.folder + path)) is None:
                raise UsageError(f"{self.name_of(path)} cannot be read; it may not be a link")
            files[path] = content
        return files

    @cached_property
    def _paths(self) -> list[str]:
        paths = self.tree.files_under(self.folder.rstrip("/"))
        return [path.removeprefix(self.folder) for path in paths]
