"""Running AST and regex rules over the lines that a change adds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cr_core.git.diff import FileDiff, Line
from cr_core.git.trees import Tree
from cr_core.secrets import REDACTED
from cr_job.domain.review import Finding
from cr_job.rules import report, structure
from cr_job.rules.expressions import Searcher
from cr_job.rules.load import RuleSet
from cr_job.rules.passages import Match, Passage, bare, passages, runs
from cr_job.rules.rule import Rule
from cr_job.text.syntax import MAX_SOURCE_CHARS, error_count, language_of

_MINIFIED_CHARS = 1000
_MAX_TIMEOUTS = 3  # after which a rule is not tried on further files


@dataclass(frozen=True)
class RuleResults:
    findings: list[Finding] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # path: why a rule could not judge it


class _TooLargeError(Exception):
    pass


@dataclass
class _Subject:
    """One changed file, read no further than its rules need."""

    file: FileDiff
    head: Tree
    added: dict[int, Line]

    @cached_property
    def handwritten(self) -> "_Subject":
        """Without very long lines, which are minified code or data. Packs skip those."""
        short = {n: line for n, line in self.added.items() if len(line.text) <= _MINIFIED_CHARS}
        return self if len(short) == len(self.added) else _Subject(self.file, self.head, short)

    @cached_property
    def added_text(self) -> str:
        return "\n".join(bare(line.text) for line in self.added.values())

    @cached_property
    def is_blanked(self) -> bool:
        return REDACTED in self.added_text

    @cached_property
    def passages(self) -> list[tuple[Passage, list[int]]]:
        """Each passage that has added lines, with their numbers."""
        found = []
        for passage in passages(self.file, self.head):
            span = range(passage.first, passage.first + len(passage.lines))
            if numbers := [number for number in span if number in self.added]:
                found.append((passage, numbers))
        return found


def run_rules(rules: RuleSet, files: Sequence[FileDiff], head: Tree) -> RuleResults:
    subjects = [
        _Subject(file, head, added)
        for file in files
        if (added := {line.new: line for line in file.signed("+")})
    ]
    head.preload(subject.file.path for subject in subjects)
    results = RuleResults()
    timeouts = Counter[str]()
    configs: dict[tuple[str, str], Any] = {}
    for subject in subjects:
        path = subject.file.path
        found: list[Finding] = []
        for rule in rules.rules:
            if rule.detector == "model" or not rule.applies_to(path):
                continue
            try:
                if timeouts[rule.id] >= _MAX_TIMEOUTS:
                    raise TimeoutError
                found += _findings(rule, subject.handwritten if rule.pack else subject, configs)
            except TimeoutError:
                timeouts[rule.id] += 1
                results.failed[path] = f"rule {rule.id}: its regex ran out of time; simplify it"
            except _TooLargeError:
                limit = f"{MAX_SOURCE_CHARS:,} characters"
                results.failed[path] = f"rule {rule.id}: a hunk of over {limit} is not parsed"
        results.findings.extend(sorted(found, key=lambda finding: finding.line))
    return results


def _findings(
    rule: Rule, subject: _Subject, configs: dict[tuple[str, str], Any]
) -> Iterator[Finding]:
    searcher = Searcher(len(subject.added_text))
    trigger = None if subject.is_blanked else rule.trigger  # it may match the blanked text
    if trigger and not searcher.occurs(trigger, subject.added_text):
        return
    by_line: dict[int, tuple[Passage, list[Match]]] = {}
    for passage, numbers in subject.passages:
        if rule.regex:
            matches = searcher.search(rule, passage, numbers)
        else:
            matches = _syntax_matches(rule, passage, numbers, subject.file.path, configs)
        for match in matches:
            if anchor := _anchor(rule, match, passage, subject.added, searcher):
                by_line.setdefault(anchor, (passage, []))[1].append(match)
    for count, (anchor, (passage, group)) in enumerate(by_line.items(), 1):
        finding = report.finding(rule, subject.file, passage, subject.added, anchor, group)
        if count == rule.max_per_file < len(by_line):
            rest = f"(+{len(by_line) - count} × {rule.id})"
            yield finding.model_copy(update={"message": f"{finding.message}\n\n{rest}"})
            return
        yield finding


def _syntax_matches(
    rule: Rule, passage: Passage, numbers: list[int], path: str, configs: dict[tuple[str, str], Any]
) -> Iterator[Match]:
    language = language_of(path)
    if not language or not structure.could_match(rule, passage.text):
        return
    if (rule.id, language) not in configs:
        configs[rule.id, language] = structure.config_for(rule, language)
    if config := configs[rule.id, language]:
        if len(passage.text) > MAX_SOURCE_CHARS + 1:
            raise _TooLargeError
        yield from structure.search(rule, config, passage, language)
        # A hunk that starts inside a string or a comment can hide the code after it.
        if not passage.is_whole and not rule.rule and error_count(passage.text, language):
            for run in runs(passage, numbers):
                if not error_count(run.text, language):
                    yield from structure.search(rule, config, run, language)


def _anchor(
    rule: Rule, match: Match, passage: Passage, added: Mapping[int, Line], searcher: Searcher
) -> int | None:
    """The added line on which this match is reported, if it is to be."""
    numbers = (number for number in match.numbers if number in added)
    if rule.trigger:
        numbers = (n for n in numbers if searcher.occurs(rule.trigger, passage.line(n)))
    anchor = next(numbers, None)
    if anchor and rule.unless:
        lines = "\n".join(map(passage.line, match.numbers))
        return None if searcher.occurs(rule.unless, lines) else anchor
    return anchor
