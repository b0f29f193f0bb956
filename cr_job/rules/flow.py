"""Following text from where it enters a function, through variables, to a rule's matches.

ast-grep can only look back from each match over all that precedes it, which takes minutes in a
long script. This goes through the file once, in the order written, as if every branch were taken.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ast_grep_py import SgNode

from cr_job.rules.rule import Flow

_Key = tuple[int, int, str]


def _key(node: SgNode) -> _Key:
    """Sorts a node after those inside it."""
    span = node.range()
    return span.end.index, -span.start.index, node.kind()


@dataclass
class _Function:
    """What is known so far in one function, or outside any. Code is known by its text."""

    held: dict[str, set[str]] = field(default_factory=dict)  # the sources in each variable
    checked: set[str] = field(default_factory=set)

    def has_checked(self, source: str) -> bool:
        """Either itself, or the whole of which it is an item: `$_GET` for `$_GET["id"]`."""
        return source in self.checked or source.partition("[")[0] in self.checked


class _Tracker:
    def __init__(self, sources: list[SgNode], carriers: list[SgNode]) -> None:
        self._sources = set(map(_key, sources))
        self._carriers = set(map(_key, carriers)) - self._sources
        self.reported: set[_Key] = set()  # their text is followed no further

    def _sources_of(self, node: SgNode, function: _Function) -> set[str]:
        own = {node.text()} if _key(node) in self._sources else set()
        return function.held.get(node.text(), own)

    def unchecked(self, nodes: list[SgNode], function: _Function) -> dict[str, str]:
        """Each source whose text these nodes carry, with the code that stands for it here."""
        found, waiting = dict[str, str](), nodes[::-1]
        while waiting:
            node = waiting.pop()
            if (key := _key(node)) in self.reported:
                continue
            if key in self._carriers:
                waiting += node.children()[::-1]
            else:
                for source in sorted(self._sources_of(node, function)):
                    if not function.has_checked(source):
                        found.setdefault(source, node.text())
        return found

    def check(self, node: SgNode, function: _Function) -> None:
        waiting = [node]
        while waiting:
            part = waiting.pop()
            sources = self._sources_of(part, function)
            function.checked |= sources or {part.text()}
            # One item says nothing of the whole that it is taken from.
            waiting += [] if sources or part.text().endswith("]") else part.children()

    def assign(self, node: SgNode, function: _Function) -> None:
        target, value = node.get_match("TARGET"), node.get_match("TEXT")
        if target:
            function.held[target.text()] = set(self.unchecked([value] if value else [], function))


def reached(
    matches: list[SgNode], flow: Flow, find: Callable[[dict[str, Any]], list[SgNode]]
) -> Iterator[tuple[SgNode, str]]:
    """The matches that have a part with a source's text, each with that part's code."""
    if not (matches and (sources := find(flow.source))):
        return
    tracker = _Tracker(sources, find(flow.carrier))
    functions, known = set(map(_key, find(flow.function))), defaultdict[Any, _Function](_Function)
    steps = [
        *(("check", node) for node in find(flow.check)),
        *(("match", node) for node in matches),
        *(("assign", node) for node in find(flow.assignment)),
    ]
    for step, node in sorted(steps, key=lambda one: _key(one[1])[:2]):
        around = (key for key in map(_key, node.ancestors()) if key in functions)
        function = known[next(around, None)]
        if step == "check":
            tracker.check(node, function)
        elif step == "assign":
            tracker.assign(node, function)
        elif found := tracker.unchecked(node.children(), function):
            tracker.reported.add(_key(node))
            yield node, next(iter(found.values()))
