"""The code that a reader of one unit's diff needs beside it."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from cr_core.git.diff import FileDiff
from cr_job.context import flow
from cr_job.context.alterations import Alteration, Kind, alterations, changed_lines
from cr_job.context.declarations import declared_block
from cr_job.context.excerpts import Excerpts
from cr_job.context.graph import Graph
from cr_job.context.in_place import in_place
from cr_job.context.links import MapperLinks
from cr_job.context.mappers import JVM_LANGUAGES, Mappers, changed_elements
from cr_job.context.names import OutsideNames
from cr_job.context.props import take_props
from cr_job.context.references import Reference, calls_on
from cr_job.context.resolve import Symbol
from cr_job.context.search import NameIndex
from cr_job.context.source_file import SourceFiles
from cr_job.domain.review import Snippet
from cr_job.text.components import is_component
from cr_job.text.path_kinds import is_test

MOST_REDEFINED = 40
MOST_REWORKED = 3  # functions of which only the body changed
MOST_CALLS = 24
MOST_CALLEES = 4
MOST_DECLARATIONS = 6
MOST_UNDEFINED = 8  # in one file
CALLERS_PER_SIGNATURE = 3
_LEAST_SNIPPET, _LONGEST_CALL = 20, 100  # tokens
_CALLER, _CALLEE, _DECLARATION = range(3)


@dataclass(frozen=True)
class Surroundings:
    in_place: Sequence[Snippet] = ()  # unchanged lines of the unit's own files
    related: Sequence[Snippet] = ()  # callers, and what the new lines use
    undefined: Mapping[str, Sequence[str]] = field(default_factory=dict)  # names, by file


class UnitContext:
    def __init__(
        self, unit: Sequence[FileDiff], base: SourceFiles, head: SourceFiles, mappers: Mappers
    ) -> None:
        self._head = head
        self._files = [(file, source) for file in unit if (source := head.get(file.path))]
        # What a test uses is not looked up: it is read well enough without.
        self._code = [(file, source) for file, source in self._files if not is_test(file.path)]
        found = sorted(
            (one for file in unit for one in alterations(file, base, head)),
            key=lambda one: (one.kind > Kind.SIGNATURE, is_test(one.target.source.path), one.kind),
        )
        self._redefined = [one for one in found if one.kind <= Kind.SIGNATURE][:MOST_REDEFINED]
        reworked = (one for one in found if one.kind > Kind.SIGNATURE and not one.target.is_private)
        self._reworked = list(islice(reworked, MOST_REWORKED))
        elements = [one for file in unit for one in changed_elements(file, base, head)]
        self._links = MapperLinks(mappers, elements)
        self._reworked += [Alteration(Kind.RESULT, m) for m in self._links.methods[:MOST_REWORKED]]
        self.targets = [one.target for one in self._redefined + self._reworked]
        self.calls = list(islice(self._new_calls(), MOST_CALLS))
        self.names = {file.path: OutsideNames(file, source) for file, source in self._code}

    def _new_calls(self) -> Iterator[Reference]:
        for file, source in self._code:
            if source.grammar:
                calls = calls_on(source, (line.new for line in file.signed("+")))
                # A call that the removed lines made too is not what this change is about.
                removed = "\n".join(line.text for line in file.signed("-"))
                yield from sorted(calls, key=lambda call: f"{call.name}(" in removed)

    def gather(
        self,
        graph: Graph,
        index: NameIndex | None,
        added: Mapping[str, Set[int]],
        in_place_tokens: int,
        tokens: int,
    ) -> Surroundings:
        """`added` has the new lines of the whole change, since a caller there is not unchanged."""
        around = in_place(self._files, in_place_tokens)
        in_diff = [(f.path, x.new) for f, _ in self._files for x in f.lines() if x.sign != "-"]
        out = Excerpts(tokens, in_diff + [(one.file, n) for one in around for n in one.numbers])

        def unchanged(one: Alteration) -> Iterator[Reference]:
            for use in graph.callers(one.target, is_gone=one.kind is Kind.REMOVED):
                lines = flow.statement(use.source, use.line)
                if added.get(use.source.path, frozenset()).isdisjoint(lines):
                    yield use

        self._links.take(out, _CALLEE, self._methods(graph), tokens * 2 // 3)
        # Each kind has its turn before any takes more, or a long list would crowd out the rest.
        queues = [(one.target, unchanged(one)) for one in self._redefined]
        _take_callers(out, queues, spare=tokens // 8)
        for one in self._reworked:
            path = one.target.source.path
            others = (use for use in unchanged(one) if use.source.path != path)
            use = next((use for use in others if not is_test(use.source.path)), None)
            if use and (one.kind is Kind.RESULT or use.arguments != 0):
                _take_call(out, one.target, use, _LONGEST_CALL, with_result=True)
        self._take_callees(out, graph, tokens // 6)
        for file, source in self._code:
            if is_component(file.path) and out.left > tokens // 4:
                take_props(out, _DECLARATION, file, source, self._head, tokens // 8)
        if index:
            self._take_declarations(out, index, tokens // 10)
        for _ in range(CALLERS_PER_SIGNATURE - 1):
            _take_callers(out, queues, spare=0)
        undefined = {
            path: list(islice(names.undefined(index), MOST_UNDEFINED)) if index else []
            for path, names in self.names.items()
        }
        return Surroundings(around, out.snippets(), undefined)

    def _methods(self, graph: Graph) -> Iterator[Symbol]:
        """Those that may be a mapper's: the changed ones, then those that new lines call."""
        yield from (one.target for one in self._redefined)
        for file, source in self._code:
            yield from (Symbol(source, function) for function in changed_lines(file, source))
        on_jvm = (call for call in self.calls if call.source.language in JVM_LANGUAGES)
        yield from filter(None, map(graph.callee, on_jvm))

    def _take_callees(self, out: Excerpts, graph: Graph, each: int) -> None:
        shown = 0
        for call in self.calls:
            if shown == MOST_CALLEES or out.left < each // 3:
                return
            target = graph.callee(call)
            if target and not out.shows(target.source.path, target.definition.header_lines[-1]):
                before = out.left
                take_definition(out, _CALLEE, target, each)
                shown += out.left < before

    def _take_declarations(self, out: Excerpts, index: NameIndex, each: int) -> None:
        by_file = (names.declarations(index, self._head) for names in self.names.values())
        in_turns = filter(None, chain.from_iterable(zip_longest(*by_file)))
        unseen = (found for found in in_turns if not out.shows(found[1].path, found[2]))
        for name, source, line in islice(unseen, MOST_DECLARATIONS):
            holders = (
                one for one in source.definitions if one.is_class and one.first < line <= one.last
            )
            owner = "".join(f"{holder.name}." for holder in holders)
            label = f"declares {owner}{name}"
            out.take_start(_DECLARATION, label, source, declared_block(source, line), each)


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
