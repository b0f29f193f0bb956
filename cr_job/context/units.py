"""The code that a reader of one unit's diff needs beside it."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain, islice, zip_longest

from cr_core.git.diff import FileDiff
from cr_job.context import flow
from cr_job.context.alterations import Alteration, Kind, alterations, changed_lines
from cr_job.context.definitions import Definition
from cr_job.context.excerpts import Excerpts
from cr_job.context.graph import Graph
from cr_job.context.references import Reference, calls_on
from cr_job.context.resolve import Symbol
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.domain.review import Snippet
from cr_job.text.path_kinds import is_test

MOST_REDEFINED = 40
MOST_REWORKED = 3  # functions of which only the body changed
MOST_CALLS = 24
MOST_CALLEES = 4
MOST_GUARDS = 4  # for each run of changed lines
CALLERS_PER_SIGNATURE = 3
NEARBY_LINES = 5
_PROSE_OR_DATA = re.compile(
    r"\.(?:md|rst|txt|adoc|po|ya?ml|json|toml|ini|cfg|properties|csv|xml|mod|sum|s?css|\d)$"
    r"|(?:^|/)(?:\.\w+|[A-Z]+)$"
)
_LEAST_SNIPPET, _LONGEST_CALL = 20, 100  # tokens
_CALLER, _ENCLOSING, _CALLEE = range(3)


class UnitContext:
    def __init__(self, unit: Sequence[FileDiff], base: SourceFiles, head: SourceFiles) -> None:
        self._files = [(file, source) for file in unit if (source := head.get(file.path))]
        # A test is read well enough from its diff.
        self._code = [(file, source) for file, source in self._files if not is_test(file.path)]
        found = sorted(
            (one for file in unit for one in alterations(file, base, head)),
            key=lambda one: (one.kind > Kind.SIGNATURE, is_test(one.target.source.path), one.kind),
        )
        self._redefined = [one for one in found if one.kind <= Kind.SIGNATURE][:MOST_REDEFINED]
        reworked = (one for one in found if one.kind > Kind.SIGNATURE and not one.target.is_private)
        self._reworked = list(islice(reworked, MOST_REWORKED))
        self.targets = [one.target for one in self._redefined + self._reworked]
        self.calls = list(islice(self._new_calls(), MOST_CALLS))

    def _new_calls(self) -> Iterator[Reference]:
        for file, source in self._code:
            if source.grammar:
                calls = calls_on(source, (line.new for line in file.signed("+")))
                # A call that the removed lines made too is not what this change is about.
                removed = "\n".join(line.text for line in file.signed("-"))
                yield from sorted(calls, key=lambda call: f"{call.name}(" in removed)

    def gather(self, graph: Graph, added: Mapping[str, Set[int]], tokens: int) -> list[Snippet]:
        """`added` has the new lines of the whole change, since a caller there is not unchanged."""
        out = Excerpts(tokens)
        for file, source in self._files:
            out.exclude(source, (line.new for line in file.lines() if line.sign != "-"))

        def unchanged(one: Alteration) -> Iterator[Reference]:
            for use in graph.callers(one.target, is_gone=one.kind is Kind.REMOVED):
                lines = flow.statement(use.source, use.line)
                if added.get(use.source.path, frozenset()).isdisjoint(lines):
                    yield use

        # Each kind has its turn before any takes more, or a long list would crowd out a guard.
        queues = [(one.target, unchanged(one)) for one in self._redefined]
        _take_callers(out, queues, spare=tokens // 8)
        functions = self._changed_functions()
        for (source, function), lines in functions.items():
            _take_guards(out, source, function, lines, tokens // 4)
        for one in self._reworked:
            path = one.target.source.path
            others = (use for use in unchanged(one) if use.source.path != path)
            use = next((use for use in others if not is_test(use.source.path)), None)
            if use and (one.kind is Kind.RESULT or use.arguments != 0):
                _take_call(out, one.target, use, _LONGEST_CALL, with_result=True)
        self._take_callees(out, graph, tokens // 5)
        for _ in range(CALLERS_PER_SIGNATURE - 1):
            _take_callers(out, queues, spare=0)
        for source, function in functions:
            code = flow.code_of(source, function)
            out.take(_ENCLOSING, inside(function), source, code, tokens // 3)
        self._take_nearby(out, tokens // 5)
        return out.snippets()

    def _changed_functions(self) -> dict[tuple[SourceFile, Definition], list[int]]:
        return {
            (source, function): in_body
            for file, source in self._code
            for function, lines in changed_lines(file, source).items()
            if (in_body := [line for line in lines if line not in function.header_lines])
        }

    def _take_callees(self, out: Excerpts, graph: Graph, each: int) -> None:
        shown = 0
        for call in self.calls:
            if shown == MOST_CALLEES or out.left < each // 3:
                return
            target = graph.callee(call)
            if target and not out.shows(target.source, target.definition.header_lines[-1]):
                before = out.left
                take_definition(out, _CALLEE, target, each)
                shown += out.left < before

    def _take_nearby(self, out: Excerpts, most: int) -> None:
        """Without a syntax tree, the lines above a hunk are the best guess at what encloses it."""
        floor = out.left - most
        for file, source in self._code:
            if source.grammar is None and not _PROSE_OR_DATA.search(source.path):
                for first in (hunk.lines[0].new for hunk in file.hunks if hunk.lines):
                    lines = range(max(1, first - NEARBY_LINES), first)
                    out.take(_ENCLOSING, "nearby", source, lines, out.left - floor)


def inside(function: Definition) -> str:
    return f"in {function.name}" if function.name else "nearby"


def take_definition(out: Excerpts, rank: int, target: Symbol, most: int) -> None:
    """All of it if it is short, else its header."""
    source, definition, label = target.source, target.definition, f"defines {target.name}"
    if not out.take(rank, label, source, flow.code_of(source, definition), most):
        out.take(rank, label, source, flow.heading(source, definition), most)


def _take_callers(
    out: Excerpts, queues: Sequence[tuple[Symbol, Iterator[Reference]]], spare: int
) -> None:
    for done, (target, uses) in enumerate(queues):
        if out.left > spare + _LEAST_SNIPPET and (use := next(uses, None)):
            _take_call(out, target, use, min(_LONGEST_CALL, out.left // (len(queues) - done)))


def _take_call(
    out: Excerpts, target: Symbol, use: Reference, most: int, with_result: bool = False
) -> None:
    """The whole call if it takes at most so many tokens, else its first line."""
    source, label = use.source, f"{'calls' if use.is_call else 'uses'} {target.name}"
    lines = list(flow.statement(source, use.line))
    if with_result and (function := source.function_at(use.line)):
        results = flow.assigned_in(source.line(lines[0]))
        lines += flow.flatten(islice(flow.uses(source, function, lines[-1], results), 1))
    if not out.take(_CALLER, label, source, lines, most):
        out.take(_CALLER, label, source, [use.line])


def _take_guards(
    out: Excerpts, source: SourceFile, function: Definition, lines: list[int], most: int
) -> None:
    """What the function has established about the changed lines' values by the time they run."""
    label, floor = inside(function), out.left - most
    starts = [line for index, line in enumerate(lines) if index == 0 or line > lines[index - 1] + 3]
    names = flow.values_in(source.join(lines))
    guards = [flow.guards(source, function, line, names)[:MOST_GUARDS] for line in starts[:4]]
    origins = [span for line in starts[:4] for span in flow.origins(source, function, line, names)]
    spans = [*filter(None, chain(*zip_longest(*guards))), *origins[:3]]
    if names & flow.values_in(function.header):
        spans.append(function.header_lines)
    for span in spans:
        out.take(_ENCLOSING, label, source, span, out.left - floor)
