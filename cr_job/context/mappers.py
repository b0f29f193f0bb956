"""A MyBatis statement and the interface method that runs it, each found from the other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cr_core.git.diff import FileDiff
from cr_core.runtime.slow_property import slow_property
from cr_job.context.resolve import Symbol
from cr_job.context.search import ANY_NAME, grep
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text import mybatis
from cr_job.text.path_kinds import is_test

JVM_LANGUAGES = ("java", "kotlin")
MOST_FILES = 4  # with one namespace, such as one for each kind of database
MOST_PARTS = 6  # fragments and result maps of one statement
_PACKAGE = re.compile(r"^\ufeff?\s*package\s+([\w.]+)", re.MULTILINE)


class Mapped(NamedTuple):
    """An element, in its file."""

    source: SourceFile
    name: str
    is_statement: bool
    lines: range
    uses: tuple[str, ...]

    @property
    def id(self) -> str:
        return self.name.rpartition(".")[2]


@lru_cache(maxsize=256)
def elements_of(source: SourceFile) -> list[Mapped]:
    found = mybatis.elements(source.text) if source.path.lower().endswith(".xml") else []
    line = source.line_of
    return [
        Mapped(source, name, is_statement, range(line(start), line(end - 1) + 1), tuple(uses))
        for name, is_statement, start, end, uses in found
    ]


def elements_at(source: SourceFile, lines: Iterable[int]) -> list[Mapped]:
    wanted = set(lines)
    return [one for one in elements_of(source) if not wanted.isdisjoint(one.lines)]


def edited_elements(file: FileDiff, source: SourceFile) -> list[Mapped]:
    """Those that gained or lost a line. A removed line counts the new line that follows it."""
    added, removed = ({line.new for line in file.signed(sign)} for sign in ("+", "-"))
    return [
        one
        for one in elements_of(source)
        if not (added.isdisjoint(one.lines) and removed.isdisjoint(one.lines[1:]))
    ]


def changed_elements(file: FileDiff, base: SourceFiles, head: SourceFiles) -> list[Mapped]:
    """Those that were removed or renamed, as the old file has them, and then the edited ones."""
    if not file.path.lower().endswith(".xml"):
        return []
    old, new = base.get(file.old_path) if file.signed("-") else None, head.get(file.path)
    remaining = {one.name for one in elements_of(new)} if new else set()
    touched = elements_at(old, (line.old for line in file.signed("-"))) if old else []
    gone = [one for one in touched if one.name not in remaining]
    return gone + (edited_elements(file, new) if new else [])


class Mappers:
    """It searches nothing until a mapper or an interface's method is asked about."""

    def __init__(self, head: SourceFiles) -> None:
        self._head = head
        self._interfaces: dict[str, list[SourceFile]] = {}

    def statements(self, method: Symbol) -> list[Mapped]:
        definition = method.definition
        is_on_jvm = method.source.language in JVM_LANGUAGES
        if not (is_on_jvm and definition.is_method) or definition.body:
            return []
        named = self._named(f"{_qualified(method.source, definition.owner)}.{definition.name}")
        return [one for one in named if one.is_statement]

    def methods(self, element: Mapped) -> list[Symbol]:
        namespace = element.name.rpartition(".")[0]
        return [
            Symbol(source, definition)
            for source in (self._interface(namespace) if element.is_statement else ())
            for definition in source.called(element.id)
            if _qualified(source, definition.owner) == namespace.replace("$", ".")
            and not definition.body
        ]

    def parts(self, element: Mapped) -> list[Mapped]:
        """The fragments and result maps that it uses, and those that they use, nearest first."""
        found = [element]
        for one in found:
            for name in one.uses if len(found) <= MOST_PARTS else ():
                own = (part for part in elements_of(one.source) if part.name == name)
                part = next(own, None) or next(iter(self._named(name)), None)
                found += [part] if part and part not in found else []
        return found[1 : MOST_PARTS + 1]

    def users(self, part: Mapped) -> Iterator[Mapped]:
        """The statements that use a fragment or a result map, those of its own file first."""
        if part.is_statement:
            return
        if own := self._head.get(part.source.path):
            yield from self._using(part, own)
        paths = {path for path, _ in grep(self._head, ANY_NAME, [part.name], ["*.xml"])}
        for source in self._read(paths - {part.source.path}):
            yield from self._using(part, source)

    def _using(self, part: Mapped, source: SourceFile) -> Iterator[Mapped]:
        statements = (one for one in elements_of(source) if one.is_statement)
        return (
            one
            for one in statements
            if any(part.name in holder.uses for holder in (one, *self.parts(one)))
        )

    def _named(self, name: str) -> list[Mapped]:
        sources = self._read(self._paths.get(name.rpartition(".")[0], ()))
        return [one for source in sources for one in elements_of(source) if _is(one, name)]

    @slow_property
    def _paths(self) -> dict[str, set[str]]:
        """By namespace, with a dot before a nested interface's name."""
        paths = defaultdict(set)
        pattern = rf"""{ANY_NAME}\s*=\s*["'][\w.$]+"""
        for path, match in grep(self._head, pattern, ["namespace"], ["*.xml"]):
            paths[re.split("[\"']", match)[1].replace("$", ".")].add(path)
        return paths

    def _interface(self, namespace: str) -> list[SourceFile]:
        if namespace not in self._interfaces:
            name, globs = re.split("[.$]", namespace)[-1], ["*.java", "*.kt"]
            found = grep(self._head, rf"\binterface\s+{ANY_NAME}(?!\w)", [name], globs)
            folder = namespace.rpartition(".")[0].replace(".", "/")
            paths = {path for path, _ in found}
            in_package = {path for path in paths if f"/{folder}/" in f"/{path}"}
            self._interfaces[namespace] = self._read(in_package or paths)
        return self._interfaces[namespace]

    def _read(self, paths: Iterable[str]) -> list[SourceFile]:
        likeliest = sorted(paths, key=lambda path: (is_test(path), path))[:MOST_FILES]
        self._head.preload(likeliest)
        return list(filter(None, map(self._head.get, likeliest)))


def _is(element: Mapped, name: str) -> bool:
    return element.name.replace("$", ".") == name


def _qualified(source: SourceFile, owner: str) -> str:
    package = _PACKAGE.search(source.text)
    holder = next((one for one in source.called(owner) if one.is_class), None)
    names = (package[1] if package else "", holder.owner if holder else "", owner)
    return ".".join(filter(None, names))
