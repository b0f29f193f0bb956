"""The names that a file's new lines use, and where the rest of the project declares them."""

import builtins
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from cr_core.git.diff import FileDiff
from cr_job.context import flow
from cr_job.context.declarations import MOST_OCCURRENCES, declaration, defines, import_lines
from cr_job.context.definitions import WORD
from cr_job.context.graph import distance
from cr_job.context.imports import module_of
from cr_job.context.references import Reference
from cr_job.context.resolve import stem
from cr_job.context.search import NameIndex
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text.path_kinds import is_test

MOST_NAMES = 60  # in one file
MOST_NAMESAKES = 3  # a name that more files declare says too little about which is meant
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")

_VUE_MACROS = {
    *("defineProps", "defineEmits", "defineExpose", "defineModel", "defineOptions", "defineSlots"),
    "withDefaults",
}


def names_on(source: SourceFile, lines: Iterable[int]) -> list[Reference]:
    """The first use of each name, in order."""
    uses: dict[str, Reference] = {}
    for line in filter(source.is_code, lines if source.grammar else ()):
        for word in WORD.finditer(source.line(line)[:400]):
            if word[0] not in uses and word[0] not in flow.KEYWORDS and len(word[0]) > 1:
                use = Reference(source, source.offset_of(line) + word.start(), word[0])
                # Names are listed in the prompt, and a password in a script parses as one.
                if use.is_real and use.name in source.without_secrets([line]):
                    uses[use.name] = use
        if len(uses) >= MOST_NAMES:
            break
    return list(uses.values())


class OutsideNames:
    """Those of one file's new names that the file does not declare itself."""

    def __init__(self, file: FileDiff, source: SourceFile) -> None:
        self._source = source
        added = {line.new for line in file.signed("+")}
        uses = [
            use
            for use in names_on(source, sorted(added))
            if not source.called(use.name) and not declaration(source, use.name)
        ]
        self._wanted = [use for use in uses if _is_declared_value(use)]
        self._unbound = [use for use in uses if _is_unbound(use, added)]

    def ask(self, index: NameIndex) -> None:
        if grammar := self._source.grammar:
            for use in self._wanted:
                index.want(grammar, use.name, uses=False)
            for use in self._unbound:
                index.want(grammar, use.name, uses=True)

    def declarations(
        self, index: NameIndex, head: SourceFiles
    ) -> Iterator[tuple[str, SourceFile, int]]:
        """The name, file and line of each whose declaration is not in doubt. Types come first."""
        candidates = {use: self._declaring_files(index, use) for use in self._wanted}
        head.preload(path for paths in candidates.values() for path in paths)
        for use in sorted(self._wanted, key=lambda use: not use.name[0].isupper()):
            for other in filter(None, map(head.get, candidates[use])):
                if line := declaration(other, use.name):
                    yield use.name, other, line
                    break

    def undefined(self, index: NameIndex) -> Iterator[str]:
        """Names that this file neither defines nor imports, with what the search found of each."""
        source, grammar = self._source, self._source.grammar
        for use in self._unbound if grammar else ():
            assert grammar
            if not index.users(grammar, use.name) - {source.path}:
                yield f"{use.name} (no other file has this name)"
            elif grammar.reach == "import" and not use.receiver:
                for path in sorted(index.definers(grammar, use.name) - {source.path})[:1]:
                    yield f"{use.name} (declared in {path})"

    def _declaring_files(self, index: NameIndex, use: Reference) -> list[str]:
        source = self._source
        assert source.grammar
        paths = [
            path
            for path in index.definers(source.grammar, use.name) - {source.path}
            if not is_test(path)
        ]
        if origin := source.imports.get(use.receiver or use.name):
            modules = {path: (module_of(path), path.rpartition("/")[0]) for path in paths}
            paths = [path for path in paths if _imports_from(origin.module, *modules[path])] or [
                path for path in paths if origin.may_export(module_of(path))
            ]
        elif len(paths) > 1:
            is_near = {p: source.mentions(stem(p)) or not distance(source.path, p) for p in paths}
            paths = [path for path in paths if is_near[path]]
        paths.sort(key=lambda path: (distance(source.path, path), path))
        return paths if len(paths) <= MOST_NAMESAKES else []


def _imports_from(imported: str, module: str, folder: str) -> bool:
    """Go imports a folder by its full address; others may leave out the source root."""
    return f"/{module}".endswith(f"/{imported}") or f"/{imported}".endswith(f"/{folder}")


def _is_declared_value(use: Reference) -> bool:
    """A type, a constant, a field or an imported value. Graph finds what calls mean."""
    if use.is_call and not use.name[0].isupper():
        return False
    is_telling_field = bool(use.access) and bool(_COMPOUND.search(use.name))
    return use.name[0].isupper() or is_telling_field or use.name in use.source.imports


def _is_unbound(use: Reference, added: set[int]) -> bool:
    """Whether it is new to the file, and nothing there can be giving it a meaning."""
    source, name = use.source, use.name
    is_built_in = (
        hasattr(builtins, name) if source.language == "python" else not _COMPOUND.search(name)
    )
    if is_built_in or name in _VUE_MACROS or use.receiver not in ("", "self", "this", "cls"):
        return False
    if any(key.startswith("*") for key in source.imports) or import_lines(source, name):
        return False
    for offset in islice(source.occurrences(name), MOST_OCCURRENCES):
        line, other = source.line_of(offset), Reference(source, offset, name)
        is_only_read = (
            other.is_call or name.isupper() or source.text[offset + len(name) :][:1] == "."
        )
        if line not in added or not is_only_read or defines(source, line, name):
            return False
        if name in flow.assigned_in(source.line(line)):
            return False
    return not name.isupper() or "_" in name  # a short name in capitals may be a type parameter
