"""A project's files at one revision, wherever they have to be read from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from cr_core.files.encoding import as_text
from cr_core.git.repository import Repository

MAX_READ_BYTES = 50_000_000  # a larger file on disk is data, and counts as unreadable


class Tree(ABC):
    fetch_failure = ""  # why it is read file by file, if git should have had it

    def __init__(self) -> None:
        self._contents: dict[str, bytes | None] = {}

    @abstractmethod
    def _load(self, paths: Sequence[str]) -> dict[str, bytes]: ...

    @abstractmethod
    def files_under(self, folder: str) -> list[str]:
        """Every file below `folder`, sorted."""

    def grep(self, options: Sequence[str], globs: Sequence[str], timeout: float) -> bytes | None:
        """The output of `git grep OPTIONS -- GLOBS`, or None if there is no checkout to search."""
        return None

    def preload(self, paths: Iterable[str]) -> None:
        """Read many files in one call, and keep them."""
        if missing := sorted(set(paths) - self._contents.keys()):
            loaded = self._load(missing)
            self._contents.update({path: loaded.get(path) for path in missing})

    def forget(self, path: str) -> None:
        """Free the memory of a file that will not be needed again."""
        self._contents.pop(path, None)

    def read_bytes(self, path: str) -> bytes | None:
        self.preload([path])
        return self._contents[path]

    def read(self, path: str) -> str | None:
        content = self.read_bytes(path)
        return None if content is None else as_text(content)


class EmptyTree(Tree):
    """What stands behind a patch that came without its repository."""

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        return {}

    def files_under(self, folder: str) -> list[str]:
        return []


class GitTree(Tree):
    """A commit or a tree object."""

    def __init__(self, repository: Repository, revision: str) -> None:
        super().__init__()
        self.repository, self.revision = repository, revision

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        return self.repository.blobs(self.revision, paths)

    def files_under(self, folder: str) -> list[str]:
        listing = ("ls-tree", "-r", "-z", "--name-only", self.revision, "--", f"./{folder}/")
        return sorted(self.repository.paths(*listing))

    def grep(self, options: Sequence[str], globs: Sequence[str], timeout: float) -> bytes:
        command = ("grep", "--no-color", "-z", *options, self.revision, "--", *globs)
        output = self.repository.run(*command, timeout=timeout, ok=(0, 1))
        return output.replace(f"{self.revision}:".encode(), b"")


class WorkTree(Tree):
    """The files on disk, committed or not."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root.resolve()
        self._repository = Repository(self.root)

    @classmethod
    def here(cls) -> "WorkTree":
        """The checkout that the command runs in, or else its folder."""
        repository = Repository.containing(Path.cwd())
        return cls(repository.root if repository else Path.cwd())

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        contents = {}
        for path in paths:
            file = self.root / path
            # The caller reports a file that is not there; one that cannot be read is the same.
            with suppress(OSError, ValueError):
                if self._is_own(file) and file.stat().st_size <= MAX_READ_BYTES:
                    contents[path] = file.read_bytes()
        return contents

    def _is_own(self, file: Path) -> bool:
        """A link or a patch must not bring in a file from elsewhere, such as .git/config."""
        return (
            file.is_file()
            and file.resolve() == file
            and file.is_relative_to(self.root)
            and ".git" not in file.relative_to(self.root).parts
        )

    def files_under(self, folder: str) -> list[str]:
        files = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def grep(self, options: Sequence[str], globs: Sequence[str], timeout: float) -> bytes | None:
        if not (self.root / ".git").exists():
            return None
        command = ("grep", "--no-color", "-z", "--untracked", *options, "--", *globs)
        return self._repository.run(*command, timeout=timeout, ok=(0, 1))
