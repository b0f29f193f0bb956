"""The unchanged lines of a changed file that are shown together with its diff."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from cr_core.git.diff import FileDiff
from cr_core.llm.prompt import estimate_tokens
from cr_job.context import flow
from cr_job.context.alterations import changed_lines
from cr_job.context.declarations import declaration, declared_block, import_lines
from cr_job.context.definitions import WORD, Definition
from cr_job.context.excerpts import LONGEST_LINE, consecutive
from cr_job.context.mappers import edited_elements
from cr_job.context.names import MOST_NAMES, names_on
from cr_job.context.source_file import SourceFile
from cr_job.domain.review import Snippet
from cr_job.text.notebooks import CELL_MARK, is_notebook
from cr_job.text.path_kinds import is_test, risk

# The most tokens that each may add to the diff.
WHOLE_FILE_OR_CLASS = 450
WHOLE_FUNCTION = 1000
WHOLE_TEST = 250
DECLARED_BLOCK = 150

MARGINS = (8, 20)  # lines on each side of a change in a longer function: first each, then more
MOST_GUARDS = 4  # for each run of changed lines

ChangedFile = tuple[FileDiff, SourceFile]


class _Lines:
    """The lines chosen so far, inside one budget."""

    def __init__(self, files: Sequence[ChangedFile], tokens: int) -> None:
        self._left = tokens
        self._in_diff = {s: {x.new for x in file.lines() if x.sign != "-"} for file, s in files}
        self._shown = {source: set(lines) for source, lines in self._in_diff.items()}

    def take(self, source: SourceFile, lines: Iterable[int], most: int = WHOLE_FUNCTION) -> bool:
        """All of them, or none."""
        new, cost, most = [], 0, min(most, self._left)
        for line in lines:
            text = source.line(line)
            is_there = 0 < line <= source.length and len(text) <= LONGEST_LINE
            if is_there and line not in self._shown[source]:
                new.append(line)
                cost += estimate_tokens(f"{line} {text.strip()}") + 1
                if cost > most:
                    return False
        self._left -= cost
        self._shown[source].update(new)
        return True

    def snippets(self) -> list[Snippet]:
        return [
            Snippet(file=source.path, line=run[0], code=source.without_secrets(run))
            for source, lines in self._shown.items()
            for run in consecutive(lines - self._in_diff[source])
        ]


def in_place(files: Sequence[ChangedFile], tokens: int) -> list[Snippet]:
    """What matters most is taken for every file before any file gets more."""
    chosen = _Lines(files, tokens)
    code = [(file, source) for file, source in files if not is_test(file.path) and risk(file.path)]
    tests = [(file, source) for file, source in files if is_test(file.path)]

    too_long = [
        (source, function, lines)
        for source, function, lines in _changed_functions(code)
        if not chosen.take(source, _whole(source, function))
    ]
    for file, source in code:
        for block in (*(x.lines for x in edited_elements(file, source)), *_cells(file, source)):
            chosen.take(source, block[:1])
            chosen.take(source, block)
    for source, function, lines in too_long:
        _take_margins(chosen, source, function, lines, MARGINS[0])
        _take_guards(chosen, source, function, lines)
    for file, source in code:
        _take_declarations(chosen, file, source)
    for file, source in code:
        if not any(source.looks_like_code(line.text) for line in file.lines() if line.sign != " "):
            continue
        if not chosen.take(source, range(1, source.length + 1), WHOLE_FILE_OR_CLASS):
            _take_outside_functions(chosen, file, source)
    for source, function, lines in too_long:
        _take_margins(chosen, source, function, lines, MARGINS[1])
    for source, function, _ in _changed_functions(tests):
        chosen.take(source, _whole(source, function), WHOLE_TEST)
    return chosen.snippets()


def _changed_functions(
    files: Sequence[ChangedFile],
) -> list[tuple[SourceFile, Definition, list[int]]]:
    """Shortest first, so that as many as possible are whole."""
    found = [
        (source, function, lines)
        for file, source in files
        for function, lines in changed_lines(file, source).items()
    ]
    return sorted(found, key=lambda one: one[1].last - one[1].first)


def _cells(file: FileDiff, source: SourceFile) -> list[range]:
    """The changed ones, if it is a notebook."""
    marks = CELL_MARK.finditer(source.text) if is_notebook(file.path) else ()
    starts = [*(source.line_of(mark.start()) for mark in marks), source.length + 1]
    changed = {line.new for line in file.lines() if line.sign != " "}
    return [range(a, b) for a, b in pairwise(starts) if not changed.isdisjoint(range(a + 1, b))]


def _whole(source: SourceFile, definition: Definition) -> range:
    return range(flow.heading(source, definition).start, definition.last + 1)


def _take_margins(
    chosen: _Lines, source: SourceFile, function: Definition, lines: list[int], margin: int
) -> None:
    for run in consecutive(lines):
        first, last = max(function.first, run[0] - margin), min(function.last, run[-1] + margin)
        chosen.take(source, range(first, last + 1))


def _take_guards(
    chosen: _Lines, source: SourceFile, function: Definition, lines: list[int]
) -> None:
    """What the function has established about the changed lines' values by the time they run."""
    chosen.take(source, flow.heading(source, function), DECLARED_BLOCK)
    for run in consecutive(lines)[:MOST_GUARDS]:
        names = flow.values_in(source.join(run))
        guards = flow.guards(source, function, run[0], names)[:MOST_GUARDS]
        origins = list(flow.origins(source, function, run[0], names))[:2]
        for span in (*guards, *origins):
            chosen.take(source, span, DECLARED_BLOCK)


def _take_declarations(chosen: _Lines, file: FileDiff, source: SourceFile) -> None:
    for use in names_on(source, (line.new for line in file.signed("+"))):
        if imported := import_lines(source, use.name):
            chosen.take(source, imported, DECLARED_BLOCK)
        elif line := declaration(source, use.name):
            chosen.take(source, [line])
            chosen.take(source, declared_block(source, line), DECLARED_BLOCK)
    # An import whose last use was removed breaks the build in some languages.
    removed = WORD.findall("\n".join(line.text for line in file.signed("-")))
    for name in list(dict.fromkeys(removed))[:MOST_NAMES]:
        if name in source.imports:
            chosen.take(source, import_lines(source, name), DECLARED_BLOCK)


def _take_outside_functions(chosen: _Lines, file: FileDiff, source: SourceFile) -> None:
    """A changed type whole if it is short; else, as for any other statement, a few more lines."""
    changed = (line.new for line in file.lines() if line.sign != " " and line.text.strip())
    classes = [one for one in source.definitions if one.is_class]
    for run in consecutive(line for line in changed if not source.function_at(line)):
        holder = next((one for one in reversed(classes) if one.first <= run[0] <= one.last), None)
        if holder and not chosen.take(source, _whole(source, holder), WHOLE_FILE_OR_CLASS):
            chosen.take(source, holder.header_lines, DECLARED_BLOCK)
        elif not holder and (flow.indent(source.line(run[0])) or not source.grammar):
            chosen.take(
                source, range(run[0] - MARGINS[0], run[-1] + MARGINS[0] + 1), DECLARED_BLOCK
            )
