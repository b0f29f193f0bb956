"""The configuration keys that code reads, and the lines that set them."""

import re
from collections.abc import Collection, Iterator

from cr_job.context.search import ANY_NAME, grep
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text.path_kinds import is_test

FILES_PER_KEY = 2
_GLOBS = (
    "*.yml", "*.yaml", "*.properties", "*.toml", "*.ini", "*.cfg", "*.conf", "*Dockerfile",
    "*config*.json", "*settings*.json", "*settings*.py", "*config*.py",
)  # fmt: skip
_READ = re.compile(
    r"""(?i:env|conf|cfg|setting|propert|viper)\w*(?:\.\w+)?[(\[]["']([A-Za-z][\w.-]{2,80})["']"""
    r"""|"\$\{([A-Za-z][\w.-]{2,80})"""
    r"|\b(?:env|settings|config)\.([A-Z][A-Z0-9_]{2,80})\b"
)


def keys_in(text: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _READ.findall(text)))


class KeyIndex:
    def __init__(self, head: SourceFiles, keys: Collection[str]) -> None:
        self._head = head
        self._files: dict[str, set[str]] = {}
        if keys:
            pattern = rf"(?<![\w-]){ANY_NAME}(?![\w-])"
            for path, leaf in grep(head, pattern, {_leaf(key) for key in keys}, _GLOBS):
                self._files.setdefault(leaf, set()).add(path)
        head.preload(path for key in keys for path in self._candidates(key))

    def _candidates(self, key: str) -> list[str]:
        paths = self._files.get(_leaf(key), ())
        return sorted(paths, key=lambda path: (is_test(path), path.count("/"), path))[:20]

    def settings(self, key: str) -> list[tuple[SourceFile, int]]:
        sources = filter(None, map(self._head.get, self._candidates(key)))
        found = [(source, line) for source in sources if (line := next(_sets(source, key), 0))]
        return found[:FILES_PER_KEY]


def _leaf(key: str) -> str:
    return key.rstrip(".").rpartition(".")[2]


def _sets(source: SourceFile, key: str) -> Iterator[int]:
    """A dotted key may be written whole, or under its parent as in YAML and TOML."""
    *parents, leaf = key.rstrip(".").split(".")
    for offset in source.occurrences(leaf):
        line = source.line_of(offset)
        is_set = re.match(r"""["']?\s*[:=]""", source.text[offset + len(leaf) :][:40])
        is_under = not parents or any(
            parents[-1] in source.line(above) for above in _headings(source, line)
        )
        if is_set and is_under and not source.line(line).lstrip().startswith("#"):
            yield line


def _headings(source: SourceFile, line: int) -> Iterator[int]:
    """The line itself, and the one that opens its section."""
    yield line
    margin = re.split(r"\S", source.line(line), maxsplit=1)[0]
    for above in range(line - 1, 0, -1):
        text = source.line(above)
        if text.startswith("[") or (text and not text.startswith(margin)):
            yield above
            return
