"""Callers and callees across the project's files."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from cr_job.context.grammar import GRAMMARS
from cr_job.context.references import Reference, references_to
from cr_job.context.resolve import Certainty, Symbol, match, stem
from cr_job.context.search import NameIndex
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text.path_kinds import is_test

FILES_PER_CALLED_NAME = 20
FILES_PER_DEFINITION = 3
MOST_FILE_CHARS = 600_000


class Graph:
    """Answers for the targets and calls that it was built with. No answer depends on the rest."""

    def __init__(
        self, head: SourceFiles, targets: Sequence[Symbol], calls: Sequence[Reference]
    ) -> None:
        self._head, self._index = head, NameIndex()
        for target in targets:
            if not target.is_private:
                for word in (target.name, *target.anchors):
                    self._index.want(target.grammar, word, uses=True)
        for call in calls:
            self._index.want(GRAMMARS[call.source.language], _defined_as(call), uses=False)
        self._index.search(head)
        self._using = {target: self._files_using(target) for target in targets}
        self._defining = {call: self._files_defining(call) for call in calls}
        files = (*self._using.values(), *self._defining.values())
        head.preload(path for paths in files for path in paths)

    def callers(self, target: Symbol, is_gone: bool = False) -> Iterator[Reference]:
        """Other files before its own, calls before mentions, tests last, the surest first."""
        uses = self._ranked_uses(target, is_gone)
        return (u for u in uses if u.is_real and (is_gone or not u.is_import) and _fits(u, target))

    def _ranked_uses(self, target: Symbol, is_gone: bool) -> Iterator[Reference]:
        definers, waiting = self._definers(target), []
        for source in self._read(self._using[target]):
            is_own = source.path == target.source.path
            for use in references_to(source, target.name):
                surety = match(use, target, definers)
                if surety and (use.is_call or _may_refer(use, target, surety, is_gone)):
                    rank = (is_own, not use.is_call, is_test(source.path), Certainty.SURE - surety)
                    if any(rank):
                        waiting.append((rank, use))
                    else:  # nothing can outrank it, so later files may never be opened
                        yield use
        yield from (use for _, use in sorted(waiting, key=lambda pair: pair[0]))

    def callee(self, call: Reference) -> Symbol | None:
        """The definition that a call means, unless that is in doubt."""
        name = _defined_as(call)
        definers = self._index.definers(GRAMMARS[call.source.language], name)
        found: list[tuple[Certainty, Symbol]] = []
        for source in self._read(self._defining[call]):
            for definition in source.called(name):
                if definition.called_as == name:
                    target = Symbol(source, definition)
                    if (surety := match(call, target, definers)) and _fits(call, target):
                        found.append((surety, target))
            if any(surety is Certainty.SURE and one.definition.body for surety, one in found):
                break
        if not found or not call.is_real:
            return None
        best = max(surety for surety, _ in found)
        equals = [target for surety, target in found if surety == best]
        equals = [target for target in equals if target.definition.body] or equals
        if best is Certainty.POSSIBLE and len({(t.source, t.definition.owner) for t in equals}) > 1:
            return None
        return min(equals, key=lambda target: target.definition.is_class)

    def _definers(self, target: Symbol) -> set[str]:
        return set() if target.is_private else self._index.definers(target.grammar, target.name)

    def _read(self, paths: Iterable[str]) -> Iterator[SourceFile]:
        sources = filter(None, map(self._head.get, paths))
        return (one for one in sources if one.grammar and len(one.text) <= MOST_FILE_CHARS)

    def _files_using(self, target: Symbol) -> list[str]:
        own = target.source.path
        if target.is_private:
            return [own]
        anchored = set().union(*(self._index.users(target.grammar, a) for a in target.anchors))
        others = self._index.users(target.grammar, target.name) - {own}
        if target.needs_anchor:
            others &= anchored
        definers = self._definers(target)

        def rank(path: str) -> tuple[bool, bool, bool, int, str]:
            return path not in anchored, is_test(path), path in definers, distance(own, path), path

        return [*sorted(others, key=rank)[:FILES_PER_CALLED_NAME], own]

    def _files_defining(self, call: Reference) -> list[str]:
        source, own = call.source, call.source.path
        others = self._index.definers(GRAMMARS[source.language], _defined_as(call)) - {own}
        origin = source.imports.get(call.receiver or call.name)
        imported = set(f"{origin.module}/{origin.name}".split("/")) if origin else set()

        def rank(path: str) -> tuple[int, bool, int, str]:
            shared = imported.intersection([*path.split("/")[:-1], stem(path)])
            return -len(shared), stem(path) not in source.text, distance(own, path), path

        others = {path for path in others if is_test(own) or not is_test(path)}
        return [own, *sorted(others, key=rank)[:FILES_PER_DEFINITION]]


def _defined_as(call: Reference) -> str:
    origin = None if call.receiver else call.source.imports.get(call.name)
    return origin.name if origin and origin.name else call.name


def _may_refer(use: Reference, target: Symbol, surety: Certainty, is_gone: bool) -> bool:
    """Whether a name that is not called is the target all the same, such as a callback."""
    if target.definition.is_constructor and not is_gone:
        return False
    if use.source.language == "java" and target.definition.is_method:
        return use.access == "::"
    return surety >= Certainty.LIKELY and (
        bool(use.receiver)
        or use.is_in_template
        or use.name in use.source.imports
        or not use.name.isalpha()
        or not use.name.islower()
    )


def _fits(use: Reference, target: Symbol) -> bool:
    if not target.grammar.overloads or (arguments := use.arguments) is None:
        return True
    return target.definition.accepts(arguments)


def distance(first: str, second: str) -> int:
    """Steps from one file's folder to the other's."""
    return _steps(first.rpartition("/")[0], second.rpartition("/")[0])


@lru_cache(maxsize=4096)
def _steps(*folders: str) -> int:
    parts = [folder.split("/") for folder in folders]
    return sum(map(len, parts)) - 2 * len(posixpath.commonprefix(parts))
