"""Places where a name is used."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from ast_grep_py import SgNode

from cr_job.context.definitions import WORD, count_items
from cr_job.context.source_file import SourceFile

_OPENING = r"[!?]?(?:\.|<[\w\s,.<>\[\]?*&:|]{0,80}>)? ?\("
_CALL = re.compile(rf"\b({WORD.pattern}){_OPENING}")
_OPENS = re.compile(_OPENING)
_ACCESS = re.compile(r"(?<!\.)(?:[?!]*\.|->|::)\Z")
_NAME_KINDS = ("identifier", "name", "word", "constant", "preproc_arg")
_KEYWORDS = {"if", "for", "while", "switch", "catch", "return", "func", "function", "super"}
# In these languages a call needs no brackets.
_BARE_CALLS = ("ruby", "bash")
_LOOKBACK = 300
USES_PER_FILE = 60


@dataclass(frozen=True)
class Reference:
    source: SourceFile
    offset: int
    name: str

    @property
    def line(self) -> int:
        return self.source.line_of(self.offset)

    @property
    def is_call(self) -> bool:
        text, end = self.source.text, self.offset + len(self.name)
        is_element = self.name[0].isupper() and self.source.path.endswith(("jsx", "tsx"))
        return (
            bool(_OPENS.match(text, end))
            or self.source.language in _BARE_CALLS
            or (is_element and text[self.offset - 1] == "<")
        )

    @cached_property
    def _before(self) -> str:
        return self.source.text[max(0, self.offset - _LOOKBACK) : self.offset]

    @cached_property
    def access(self) -> str:
        """The `.`, `->` or `::` before the name."""
        if self.source.language == "lua" and self._before.endswith(":"):
            return ":"
        wrapped = self._before.rstrip() if self.source.language == "go" else self._before
        is_prose = "//" in wrapped.rpartition("\n")[2] and wrapped != self._before
        match = None if is_prose else _ACCESS.search(wrapped[-4:])
        return match[0] if match else ""

    @cached_property
    def receiver(self) -> str:
        """The last name of what it is called on: `b` in `a.b.f()` and in `b(x).f()`; else "?"."""
        if not self.access:
            return ""
        text = self._before.rstrip().removesuffix(self.access).rstrip()
        depth = 0
        while text and (depth or text[-1] in ")]>}"):
            depth += (text[-1] in ")]>}") - (text[-1] in "([<{")
            text = text[:-1]
        backwards = re.match(r"\w+", text[::-1])
        return backwards[0][::-1] if backwards else "?"

    @property
    def is_on_member(self) -> bool:
        """True of `a.b.f()`, where `b` is no name of this file's."""
        return bool(re.search(r"\.\w+\.\Z", self._before[-80:]))

    @property
    def is_on_ref(self) -> bool:
        """True of `this.$refs.form.f()` and `formRef.value.f()`, as Vue reaches a child."""
        return bool(re.search(r"(?:\$refs\b[^\s(]*|\.value[?!]?)\.\Z", self._before[-80:]))

    @cached_property
    def _node(self) -> SgNode:
        return self.source.node_at(self.offset)

    @property
    def is_in_template(self) -> bool:
        return self.source.is_in_template(self.offset)

    @property
    def is_real(self) -> bool:
        """False in a comment, in a string, and where the name is being defined."""
        if not self.source.is_parsed(self.offset):
            return self.is_in_template
        if not self._node.kind().endswith(_NAME_KINDS):
            return False
        line = self.line
        return not any(
            one.name == self.name and one.first <= line and line in one.header_lines
            for one in self.source.called(self.name)
        )

    @property
    def is_import(self) -> bool:
        kinds = (node.kind() for node in self._node.ancestors()[:3])
        return any("import" in kind or kind == "export_specifier" for kind in kinds)

    @property
    def arguments(self) -> int | None:
        """How many it is called with, if that can be told."""
        opening = _OPENS.match(self.source.text, self.offset + len(self.name))
        holder = self.source.node_at(opening.end() - 1).parent() if opening else None
        return count_items(holder) if holder and "argument" in holder.kind() else None


@lru_cache(maxsize=1024)
def references_to(source: SourceFile, name: str) -> list[Reference]:
    aliases = [alias for alias, one in source.imports.items() if one.name == name != alias]
    uses = (
        Reference(source, at, word) for word in (name, *aliases) for at in source.occurrences(word)
    )
    return list(islice((use for use in uses if source.is_code(use.line)), USES_PER_FILE))


def calls_on(source: SourceFile, lines: Iterable[int]) -> list[Reference]:
    """The first call of each name on each receiver."""
    calls: dict[tuple[str, str], Reference] = {}
    for line in filter(source.is_code, lines):
        for match in _CALL.finditer(source.line(line)[:_LOOKBACK]):
            if match[1] not in _KEYWORDS:
                call = Reference(source, source.offset_of(line) + match.start(), match[1])
                calls.setdefault((call.receiver, call.name), call)
    return list(calls.values())
