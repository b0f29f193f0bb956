"""The definitions that a diff alters, and how much that matters to their callers."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from cr_core.git.diff import FileDiff
from cr_job.context.definitions import WORD, Definition
from cr_job.context.flow import EXIT, indent
from cr_job.context.resolve import Symbol
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text.path_kinds import is_test


class Kind(IntEnum):
    REMOVED = 0
    SIGNATURE = 1
    RESULT = 2  # it returns or raises differently
    BODY = 3


class Alteration(NamedTuple):
    kind: Kind
    target: Symbol  # as unchanged callers know it: the old form, if that differs


def changed_lines(file: FileDiff, source: SourceFile) -> dict[Definition, list[int]]:
    """By function: its added code, and the lines beside which code was removed."""
    found: dict[Definition, set[int]] = {}
    for line in file.lines() if source.grammar else ():
        if line.sign == " " or not source.looks_like_code(line.text):
            continue
        number = line.new
        function = source.function_at(number)
        if line.sign == "-" and (function is None or number == function.first):
            # It stood before this function, and perhaps ended the one above.
            number -= 1
            function = source.function_at(number)
            if function and indent(line.text) <= indent(source.line(function.first)):
                continue
        if function and number not in function.docstring:
            found.setdefault(function, set()).add(number)
    return {function: sorted(lines) for function, lines in found.items()}


def alterations(file: FileDiff, base: SourceFiles, head: SourceFiles) -> Iterator[Alteration]:
    new = head.get(file.path)
    if file.status == "added" or (new is None and file.status != "deleted"):
        return
    added = {line.new for line in file.signed("+")}
    touched = changed_lines(file, new) if new else {}
    redefined = set()
    if (old := base.get(file.old_path)) and _may_redefine(file, old, touched):
        for kind, definition in _redefinitions(file, old, new):
            redefined.add(_key(definition))
            yield Alteration(kind, Symbol(old, definition))
    if new is None or is_test(file.path):
        return
    exits = {line.new for line in file.lines() if line.sign != " " and EXIT.search(line.text)}
    for function in touched:
        is_new = added.issuperset(function.header_lines)
        if _is_callable(function) and not is_new and _key(function) not in redefined:
            has_exit = any(function.first <= line <= function.last for line in exits)
            yield Alteration(Kind.RESULT if has_exit else Kind.BODY, Symbol(new, function))


def _may_redefine(file: FileDiff, old: SourceFile, touched: Mapping[Definition, list[int]]) -> bool:
    """Spares most changes the parse of their old side."""
    if old.grammar is None:
        return False
    added = {line.new for line in file.signed("+")}
    has_removals = bool(file.signed("-"))
    for function, lines in touched.items():
        header = function.header_lines
        if lines[0] in header and (has_removals or not added.issuperset(header)):
            return True
    removed = "\n".join(line.text[:400] for line in file.signed("-"))
    return bool(re.search(old.grammar.definition.replace("NAME", WORD.pattern), removed, re.M))


def _redefinitions(
    file: FileDiff, old: SourceFile, new: SourceFile | None
) -> Iterator[tuple[Kind, Definition]]:
    # An added line counts the old line that follows it.
    places = {line.old for line in file.lines() if line.sign != " "}
    for definition in old.definitions:
        if places.isdisjoint(definition.header_lines) or not _is_callable(definition):
            continue
        survivors = new.called(definition.name) if new else []
        namesakes = [one for one in survivors if _key(one) == _key(definition)]
        if not namesakes:
            yield Kind.REMOVED, definition
        elif not definition.is_class and all(
            definition.signature != one.signature for one in namesakes
        ):
            yield Kind.SIGNATURE, definition


def _key(definition: Definition) -> tuple[str, str]:
    return definition.owner, definition.name


def _is_callable(definition: Definition) -> bool:
    """By name, from outside the function that holds it."""
    name = definition.called_as
    return bool(name) and name != "main" and not name.endswith("__") and not definition.is_nested
