"""Following text from where it enters a function, through variables, to a rule's matches.

ast-grep can only look back from each match over all that precedes it, which takes minutes in a
long script. This goes through the file once, in the order written, as if every branch were taken.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ast_grep_py import SgNode

from cr_job.rules.rule import Flow

_Key = tuple[int, int, str]
_STRING_TEXT = ("string_content", "string_fragment")  # kinds whose words are no variables
_KEY_QUOTE = re.compile(r"""(?<=\[)\s*["']?|["']?\s?(?=\])""")
_PLACEHOLDER = re.compile(r"\{(\w+)[:}]")


def _key(node: SgNode) -> _Key:
    """Sorts a node after those inside it."""
    span = node.range()
    return span.end.index, -span.start.index, node.kind()


def _name(node: SgNode) -> str:
    """The same for `a["id"]`, `a['id']` and PHP's `"$a[id]"`."""
    return _KEY_QUOTE.sub("", node.text())


def _whole(name: str) -> str:
    """`$_GET` for `$_GET[id]`."""
    return name.partition("[")[0]


@dataclass
class _Function:
    """What is known so far in one function, or outside any. Code is known by its name."""

    # For each variable, the sources in it and in each of its items.
    held: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    checked: set[str] = field(default_factory=set)

    def sources_in(self, name: str) -> set[str] | None:
        """None if it was never assigned."""
        return self.held.get(_whole(name), {}).get(name)

    def store(self, name: str, sources: set[str]) -> None:
        if name == _whole(name):
            self.held.pop(name, None)  # its items go with the old value
        self.held.setdefault(_whole(name), {})[name] = sources

    def has_checked(self, source: str) -> bool:
        return source in self.checked or _whole(source) in self.checked


class _Tracker:
    def __init__(self, sources: list[SgNode], carriers: list[SgNode]) -> None:
        self._sources = set(map(_key, sources))
        self._carriers = set(map(_key, carriers)) - self._sources
        self.reported: set[_Key] = set()  # their text is followed no further

    def _sources_of(self, node: SgNode, function: _Function) -> set[str]:
        if node.kind() in _STRING_TEXT:
            # The parser does not look into a format string, such as Rust's.
            names = _PLACEHOLDER.findall(node.text()) if _key(node) in self._carriers else []
            return {source for name in names for source in function.sources_in(name) or ()}
        if (held := function.sources_in(_name(node))) is not None:
            return held
        return {_name(node)} if _key(node) in self._sources else set()

    def unchecked(self, nodes: list[SgNode], function: _Function) -> dict[str, str]:
        """Each source whose text these nodes carry, with the code that stands for it here."""
        found, waiting = dict[str, str](), nodes[::-1]
        while waiting:
            node = waiting.pop()
            if (key := _key(node)) in self.reported:
                continue
            if key in self._carriers and (parts := node.children()):
                label = node.field("name")  # of a named argument, which is no variable
                waiting += [part for part in parts[::-1] if not label or _key(part) != _key(label)]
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
            function.checked |= sources or {_name(part)}
            # One item says nothing of the whole that it is taken from.
            waiting += [] if sources or part.text().endswith("]") else part.children()

    def assign(self, node: SgNode, function: _Function) -> None:
        target, value = node.get_match("TARGET"), node.get_match("TEXT")
        if target:
            function.store(_name(target), set(self.unchecked([value] if value else [], function)))


def _parts(match: SgNode) -> list[SgNode]:
    return [value] if (value := match.get_match("VALUE")) else match.children()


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
        elif found := tracker.unchecked(_parts(node), function):
            tracker.reported.add(_key(node))
            yield node, next(iter(found.values()))
