"""A project's files as a review reads them: each notebook is the script of its cells."""

from collections.abc import Sequence
from contextlib import suppress

from cr_core.git.trees import Tree
from cr_job.text.notebooks import InvalidNotebook, Notebook, is_notebook, read_notebook


class CellTree(Tree):
    """An invalid notebook is absent, so that no look-up shows its outputs."""

    def __init__(self, raw: Tree) -> None:
        super().__init__()
        self.raw, self.fetch_failure = raw, raw.fetch_failure
        self.notebooks: dict[str, Notebook] = {}  # those that were read, or that a patch gave

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        self.raw.preload(path for path in paths if path not in self.notebooks)
        contents = {
            path: self._script(path) if is_notebook(path) else self.raw.read_bytes(path)
            for path in paths
        }
        return {path: content for path, content in contents.items() if content is not None}

    def _script(self, path: str) -> bytes | None:
        if path not in self.notebooks and (text := self.raw.read(path)) is not None:
            with suppress(InvalidNotebook):
                self.notebooks[path] = read_notebook(text)
        return self.notebooks[path].script.encode() if path in self.notebooks else None

    def files_under(self, folder: str) -> list[str]:
        return self.raw.files_under(folder)

    def grep(self, options: Sequence[str], globs: Sequence[str], timeout: float) -> bytes | None:
        """Git sees a notebook's JSON, so a match there only says which file to read."""
        return self.raw.grep(options, globs, timeout)
