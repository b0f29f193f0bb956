"""One file's text, parsed only when a question needs it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from ast_grep_py import SgNode

from cr_core.comments.markers import Side
from cr_core.git.diff import FileDiff
from cr_core.git.trees import Tree
from cr_core.secrets import REDACTED, redact_file
from cr_job.context.definitions import Definition, find_definitions
from cr_job.context.grammar import GRAMMARS
from cr_job.context.imports import Import, read_imports
from cr_job.domain.diff_position import number, side_lines
from cr_job.text.code import code_in, only
from cr_job.text.components import expressions, is_component
from cr_job.text.syntax import MAX_SOURCE_CHARS, parse

_EXPORT_MACRO = re.compile(r"(?<=class )[A-Z][A-Z_]+ (?=[A-Z]\w*\s*[:{])")


class SourceFile:
    def __init__(
        self, path: str, text: str, side: Side = "new", secret_values: Collection[str] = ()
    ) -> None:
        self._secret_values = secret_values
        self.path, self.text, self.side = path, text, side
        self._code, language, _ = code_in(path, text)
        self.language = language or ""
        self.grammar = GRAMMARS.get(self.language)
        self._children: dict[str, list[SgNode]] = {}  # by the path from the root

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def length(self) -> int:
        return len(self.lines) - (self.lines[-1] == "")

    @cached_property
    def _safe_lines(self) -> list[str]:
        return redact_file(self.text, self.path, self._secret_values).split("\n")

    def without_secrets(self, numbers: Iterable[int]) -> str:
        return "\n".join(self._safe_lines[number - 1].rstrip() for number in numbers)

    def line(self, number: int) -> str:
        return self.lines[number - 1].rstrip() if 0 < number <= len(self.lines) else ""

    def join(self, numbers: Iterable[int]) -> str:
        return "\n".join(map(self.line, numbers))

    def is_code(self, number: int) -> bool:
        return self.looks_like_code(self.line(number))

    def looks_like_code(self, text: str) -> bool:
        comments = self.grammar.comments if self.grammar else ()
        return text.strip() not in ("", "*") and not text.lstrip().startswith(comments)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def offset_of(self, number: int) -> int:
        return self._starts[number - 1]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def occurrences(self, word: str) -> Iterator[int]:
        start = self.text.find(word)
        while start >= 0:
            end = start + len(word)
            sides = self.text[start - 1 : start] + self.text[end : end + 1]
            if not any(side.isalnum() or side == "_" for side in sides):
                yield start
            start = self.text.find(word, end)

    def mentions(self, word: str) -> bool:
        return bool(word) and next(self.occurrences(word), None) is not None

    def is_parsed(self, offset: int) -> bool:
        """False in a component's markup, and in a notebook's prose."""
        return self._code[offset] == self.text[offset]

    def is_parsed_line(self, number: int) -> bool:
        return self._code.startswith(self.line(number), self.offset_of(number))

    def is_in_template(self, offset: int) -> bool:
        """Whether a component's markup evaluates this character."""
        return (
            is_component(self.path) and not self.is_parsed(offset) and self._template[offset] > " "
        )

    @cached_property
    def _template(self) -> str:
        return only(self.text, expressions(self.path, self.text))

    @cached_property
    def imports(self) -> dict[str, Import]:
        return read_imports(self.path, self._code.removeprefix("\ufeff"), self.language)

    @cached_property
    def root(self) -> SgNode:
        text = self._code
        if self.language == "cpp":  # the grammar takes `class API Name {` for a function
            text = _EXPORT_MACRO.sub(lambda macro: " " * len(macro[0]), text)
        return parse(text, self.language)

    @cached_property
    def definitions(self) -> list[Definition]:
        return find_definitions(self.root, self.grammar) if self.grammar else []

    @cached_property
    def _functions(self) -> dict[int, Definition]:
        by_line: dict[int, Definition] = {}
        for one in self.definitions:
            # A callback belongs to the named function around it.
            outer = by_line.get(one.first)
            if not one.is_class and (one.name or not (outer and outer.name)):
                by_line.update(dict.fromkeys(range(one.first, one.last + 1), one))
        return by_line

    def function_at(self, line: int) -> Definition | None:
        return self._functions.get(line)

    def called(self, name: str) -> list[Definition]:
        """The definitions that have this name, or that are called by it."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        by_name: dict[str, list[Definition]] = {}
        for one in self.definitions:
            for name in {one.name, one.called_as}:
                by_name.setdefault(name, []).append(one)
        return by_name

    def node_at(self, offset: int) -> SgNode:
        """The smallest node that holds this character."""
        node, path = self.root, ""
        while children := self._children.get(path) or node.children():
            self._children[path] = children
            index = bisect_right(children, offset, key=lambda child: child.range().start.index) - 1
            if index < 0 or children[index].range().end.index <= offset:
                break
            node, path = children[index], f"{path}/{index}"
        return node


class SourceFiles:
    """The files of one side of a change that may be shown, and that agree with its diff."""

    def __init__(
        self,
        tree: Tree,
        files: Iterable[FileDiff],
        side: Side,
        readable: Callable[[str], bool],
        secret_values: Collection[str] = (),
    ) -> None:
        self.tree, self.readable, self._secret_values = tree, readable, secret_values
        self._side: Side = side
        self._diffs = {file.path if side == "new" else file.old_path: file for file in files}
        self._known: dict[str, SourceFile | None] = {}

    def preload(self, paths: Iterable[str]) -> None:
        self.tree.preload(filter(self.readable, set(paths)))

    def get(self, path: str) -> SourceFile | None:
        if path not in self._known:
            self._known[path] = self._read(path)
        return self._known[path]

    def _read(self, path: str) -> SourceFile | None:
        text = self.tree.read(path) if self.readable(path) else None
        if text is None or len(text) > MAX_SOURCE_CHARS:
            return None
        source = SourceFile(path, text, self._side, self._secret_values)
        diff = self._diffs.get(path)
        if diff and diff.status == ("deleted" if self._side == "new" else "added"):
            return None
        for hunk in diff.hunks if diff else ():
            for line in side_lines(hunk, self._side):
                actual = source.line(number(line, self._side))
                if actual != line.text.rstrip() and REDACTED not in line.text:
                    return None
        return source
