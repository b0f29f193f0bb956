"""The code that can confirm or refute one finding. None of it depends on line numbers."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from cr_job.context import flow
from cr_job.context.declarations import declaration
from cr_job.context.definitions import Definition
from cr_job.context.excerpts import Excerpts
from cr_job.context.graph import Graph
from cr_job.context.keys import KeyIndex, keys_in
from cr_job.context.links import MapperLinks
from cr_job.context.mappers import Mappers, elements_at
from cr_job.context.references import Reference, calls_on
from cr_job.context.resolve import Symbol
from cr_job.context.source_file import SourceFile
from cr_job.context.units import take_definition
from cr_job.domain.review import Snippet
from cr_job.text.path_kinds import is_test

MOST_CALLERS = 6
MOST_CALLEES = 6
MOST_FIELDS = 4
MOST_KEYS = 4
NEARBY_LINES = 5
_ENCLOSING, _FIELD, _CALLER, _CALLEE, _KEY = range(5)
_PROTECTION = re.compile(
    r"(?i:transaction|\batomic\b|synchronized|mutex|for.update|(?<![a-z])(?:[rw]|un|try)?lock(?![a-z])"
    r"|\.(?:begin\w*|commit|rollback|acquire|release)\()|[a-z]Lock\b"
)


class Evidence:
    def __init__(
        self,
        source: SourceFile,
        lines: range,
        is_old: bool,
        successor: SourceFile | None,
        mappers: Mappers,
    ) -> None:
        """For removed lines, `source` is the old file and `successor` the new one."""
        self._source, self._lines, self._successor = source, lines, successor
        self._is_old = is_old
        self._function = function = source.function_at(lines[0])
        self._names = flow.values_in(source.join(lines))
        self._origins = (
            list(flow.origins(source, function, lines[0], self._names)) if function else []
        )
        feeding = [*lines, *flow.flatten(self._origins[:4])]
        self._fields = list(islice(self._declarations(feeding), MOST_FIELDS))
        self.targets = [Symbol(source, function)] if function and function.name else []
        self._elements = elements_at(source, lines)
        self._links = MapperLinks(mappers, self._elements)
        self.targets += self._links.methods[:1]
        self.calls = calls_on(source, feeding)[: 2 * MOST_CALLEES] if source.grammar else []
        self.keys = keys_in(source.join(feeding + flow.flatten(self._fields)))[:MOST_KEYS]

    def _declarations(self, feeding: list[int]) -> Iterator[range]:
        """Of the fields and constants among the values: set in the file, outside the function."""
        source, function = self._source, self._function
        if source.grammar is None:
            return
        for name in sorted(flow.values_in(source.join(feeding))):
            is_local = function and re.search(rf"\b{name}\b", function.header)
            line = None if is_local else declaration(source, name)
            if line and line not in self._lines:
                is_annotated = source.line(line - 1).lstrip().startswith("@")
                yield range(line - is_annotated, flow.statement(source, line).stop)

    def gather(self, graph: Graph, keys: KeyIndex, tokens: int) -> list[Snippet]:
        out = Excerpts(tokens)
        self._take_enclosing(out, tokens * 2 // 5)
        callees = list(islice(filter(None, map(graph.callee, self.calls)), MOST_CALLEES))
        own = [] if self._elements else self.targets
        self._links.take(out, _CALLEE, (*own, *callees), tokens // 3)
        self._take_callers(out, graph, out.left - tokens // 5)
        for span in self._fields:
            out.take(_FIELD, "declares a value", self._source, span, tokens // 10)
        for key in self.keys:
            for source, line in keys.settings(key):
                out.take(_KEY, f"sets {key}", source, [line])
        for target in callees:
            take_definition(out, _CALLEE, target, tokens // 4)
        return out.snippets()

    def _take_enclosing(self, out: Excerpts, most: int) -> None:
        source, lines, function = self._source, self._lines, self._function
        if function is None:
            is_code = source.grammar and source.is_parsed_line(lines[0])
            margin = 0 if is_code else NEARBY_LINES
            first = max(1, flow.statement(source, lines[0])[0] - margin)
            last = min(len(source.lines), flow.statement(source, lines[-1])[-1] + margin)
            label = "before the change" if self._is_old else "nearby"
            for element in self._elements:
                out.take(_ENCLOSING, label, source, element.lines, most)
            out.take(_ENCLOSING, label, source, range(first, last + 1), most)
            return
        label = _inside(function)
        if self._is_old:
            label, most = f"{label}, before the change", most // 2
        if self._successor:
            for now in self._successor.definitions:
                if now.name and (now.owner, now.name) == (function.owner, function.name):
                    code = flow.code_of(self._successor, now)
                    out.take(_ENCLOSING, _inside(now), self._successor, code, most)
        floor = out.left - most
        if not out.take(_ENCLOSING, label, source, flow.code_of(source, function), most):
            results = flow.assigned_in(source.line(lines[0])) or self._names
            spans = (
                lines,
                flow.heading(source, function),
                *flow.guards(source, function, lines[0], self._names),
                *self._origins[:4],
                *_protections(source, function),
                *islice(flow.uses(source, function, lines[-1], results), 4),
                *flow.conditions(source, function, lines[0]),
            )
            for span in spans:
                out.take(_ENCLOSING, label, source, span, out.left - floor)
        if function.parent and function.parent.is_class:
            heading = flow.heading(source, function.parent)
            if _PROTECTION.search(source.join(heading)):
                out.take(_ENCLOSING, label, source, heading)

    def _take_callers(self, out: Excerpts, graph: Graph, most: int) -> None:
        """In turns, so that one caller's details do not crowd out another's guard."""
        floor = out.left - most
        for target in self.targets:
            label, shown = f"calls {target.name}", []
            for use in _callers(graph, target):
                call = flow.statement(use.source, use.line)
                if _take_or_start(out, label, use.source, call, (out.left - floor) // 4):
                    shown.append([(use.source, span) for span in _around(use.source, call)])
            for source, span in filter(None, chain(*zip_longest(*shown))):
                _take_or_start(out, label, source, span, out.left - floor)


def _take_or_start(
    out: Excerpts, label: str, source: SourceFile, span: flow.Span, most: int
) -> bool:
    return any(out.take(_CALLER, label, source, lines, most) for lines in (span, span[:1]))


def _around(source: SourceFile, call: range) -> Iterator[flow.Span]:
    """What the caller does before and after the call, most telling first."""
    if caller := source.function_at(call[0]):
        results = flow.assigned_in(source.line(call[0]))
        passed = flow.values_in(source.join(call)) - results
        yield from flow.guards(source, caller, call[0], passed)
        yield from _protections(source, caller)
        yield from islice(flow.conditions(source, caller, call[0]), 4)
        yield from islice(flow.origins(source, caller, call[0], passed), 2)
        yield from islice(flow.earlier_uses(source, caller, call[0], passed), 2)
        yield from islice(flow.uses(source, caller, call[-1], results), 1)
        yield caller.header_lines


def _callers(graph: Graph, target: Symbol) -> list[Reference]:
    """A test proves nothing about what production passes, so one serves only for want of others."""
    uses = list(islice(graph.callers(target), 3 * MOST_CALLERS))
    return [use for use in uses if not is_test(use.source.path)][:MOST_CALLERS] or uses[:1]


def _protections(source: SourceFile, function: Definition) -> list[range]:
    """The lines that take or release a lock, or bound a transaction."""
    lines = filter(source.is_code, flow.code_of(source, function))
    return [range(n, n + 1) for n in lines if _PROTECTION.search(source.line(n))][:4]


def _inside(function: Definition) -> str:
    return f"in {function.name}" if function.name else "nearby"
