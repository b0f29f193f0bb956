"""Running AST and regex rules over the lines that a change adds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cr_core.git.diff import FileDiff, Line
from cr_core.git.trees import Tree
from cr_core.secrets import REDACTED
from cr_job.domain.review import Finding
from cr_job.rules import report, structure
from cr_job.rules.expressions import Searcher
from cr_job.rules.load import RuleSet
from cr_job.rules.passages import Match, Passage, bare, hunk_passages, passages, runs
from cr_job.rules.rule import Rule
from cr_job.rules.search_process import SearchProcess
from cr_job.text.code import code_in
from cr_job.text.inline_tests import inline_test_lines
from cr_job.text.notebooks import is_notebook
from cr_job.text.syntax import MAX_SOURCE_CHARS, error_count

_MINIFIED_CHARS = 1000
_RELATIONS = ("'inside'", "'has'", "'follows'", "'precedes'", "'nthChild'")  # as keys are printed
_MAX_TIMEOUTS = 3  # after which a rule is not tried on further files
_QUICK_CHARS = 50_000  # up to here, a shipped rule takes a few seconds at worst
_search_process = SearchProcess()


@dataclass(frozen=True)
class RuleResults:
    findings: list[Finding] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # path: why a rule could not judge it
    partial: dict[str, str] = field(default_factory=dict)  # path: what of it rules did not see


class _UnseenError(Exception):
    """The rule could not see enough of the file to judge it."""


@dataclass
class _Subject:
    """One changed file, read no further than its rules need."""

    file: FileDiff
    head: Tree
    added: dict[int, Line]
    is_judged_by_hunks: bool = False  # set once a syntax rule has run on less than the file

    @cached_property
    def handwritten(self) -> "_Subject":
        """Without very long lines, which are minified code or data. Packs skip those."""
        has_prose = is_notebook(self.file.path)  # where a paragraph is one long comment
        short = {
            n: line
            for n, line in self.added.items()
            if len(line.text.strip()) <= _MINIFIED_CHARS or (has_prose and line.text[:2] == "# ")
        }
        return self if len(short) == len(self.added) else _Subject(self.file, self.head, short)

    @cached_property
    def added_text(self) -> str:
        return "\n".join(bare(line.text) for line in self.added.values())

    @cached_property
    def is_blanked(self) -> bool:
        return REDACTED in self.added_text

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.file, self.head)

    def seen_by(self, rule: Rule, passage: Passage) -> tuple[Passage | None, str | None]:
        """The passage with all blanked that the rule is not about, and the parser for it."""
        code = code_in(self.file.path, passage.text)
        text = rule.text_seen(self.file.path, passage.text, code)
        if text is None or text == passage.text:
            return None if text is None else passage, code.language
        return replace(passage, lines=text.split("\n")[:-1]), code.language

    def with_added_lines(self, passages: list[Passage]) -> list[tuple[Passage, list[int]]]:
        """Each passage that has added lines, with their numbers."""
        found = []
        for passage in passages:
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
            seen = subject.handwritten if rule.pack else subject
            try:
                if timeouts[rule.id] >= _MAX_TIMEOUTS:
                    raise TimeoutError
                for finding in _findings(rule, seen, configs):
                    found.append(finding)  # one by one, to keep those before an error
            except TimeoutError:
                timeouts[rule.id] += 1
                results.failed[path] = f"rule {rule.id}: it ran out of time; simplify it"
            except _UnseenError as error:
                results.failed[path] = f"rule {rule.id}: {error}"
            if seen is not subject:
                results.partial[path] = (
                    f"shipped rules skip lines of over {_MINIFIED_CHARS:,} characters"
                )
            if seen.is_judged_by_hunks:
                results.partial[path] = "syntax rules saw only its hunks, not the whole file"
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
    is_parsed = not rule.regex and _could_match(rule, subject, configs)
    if not (rule.regex or is_parsed):
        return
    is_too_large = is_parsed and any(map(_is_too_large, subject.passages))
    searched = hunk_passages(subject.file) if is_too_large else subject.passages
    for passage, numbers in subject.with_added_lines(searched):
        seen, language = subject.seen_by(rule, passage)
        if seen and rule.regex:
            matches = searcher.search(rule, seen, numbers)
        elif seen and language and (config := _config(rule, language, configs)):
            matches = _syntax_matches(rule, config, seen, numbers, language)
        else:
            continue
        for match in matches:
            line = match.start.line - passage.first
            if rule.skip_tests and line in inline_test_lines(passage.text, language):
                continue
            if anchor := _anchor(rule, match, passage, subject.added, searcher):
                by_line.setdefault(anchor, (passage, []))[1].append(match)
    yield from _reported(rule, subject, by_line)
    if is_too_large:
        raise _UnseenError(f"a file of over {MAX_SOURCE_CHARS:,} characters is not parsed whole")
    if is_parsed and not all(passage.is_whole for passage in subject.passages):
        subject.is_judged_by_hunks = True
        if _looks_around(rule) and not rule.pack:
            raise _UnseenError("it needs the whole file, which is absent or differs from the diff")


def _reported(
    rule: Rule, subject: _Subject, by_line: dict[int, tuple[Passage, list[Match]]]
) -> Iterator[Finding]:
    for count, (anchor, (passage, group)) in enumerate(by_line.items(), 1):
        finding = report.finding(rule, subject.file, passage, subject.added, anchor, group)
        if count == rule.max_per_file < len(by_line):
            rest = f"(+{len(by_line) - count} × {rule.id})"
            yield finding.model_copy(update={"message": f"{finding.message}\n\n{rest}"})
            return
        yield finding


def _looks_around(rule: Rule) -> bool:
    written = str([rule.rule, rule.utils, rule.constraints])
    return any(key in written for key in _RELATIONS) or bool(rule.flow) or _spans_lines(rule)


def _spans_lines(rule: Rule) -> bool:
    return any("\n" in pattern.strip() for pattern in rule.pattern)


def _is_too_large(passage: Passage) -> bool:
    return len(passage.text) > MAX_SOURCE_CHARS + 1


def _could_match(rule: Rule, subject: _Subject, configs: dict[tuple[str, str], Any]) -> bool:
    # A pattern of several lines may have words that lie outside the hunks.
    likely = (
        subject.seen_by(rule, passage)
        for passage in subject.passages
        if structure.could_match(rule, passage.text)
        or (not passage.is_whole and _spans_lines(rule))
    )
    return any(seen and language and _config(rule, language, configs) for seen, language in likely)


def _config(rule: Rule, language: str, configs: dict[tuple[str, str], Any]) -> Any:
    """None if the rule means nothing in this language."""
    if (rule.id, language) not in configs:
        configs[rule.id, language] = structure.config_for(rule, language)
    return configs[rule.id, language]


def _syntax_matches(
    rule: Rule, config: Any, passage: Passage, numbers: list[int], language: str
) -> Iterator[Match]:
    if _is_too_large(passage) or not structure.could_match(rule, passage.text):
        return
    is_quick = rule.pack and len(passage.text) <= _QUICK_CHARS
    search = structure.search if is_quick else _search_process.search
    yield from search(rule, config, passage, language)
    # A hunk that starts inside a string or a comment can hide the code after it.
    if not passage.is_whole and not rule.rule and error_count(passage.text, language):
        for run in runs(passage, numbers):
            if not error_count(run.text, language):
                yield from search(rule, config, run, language)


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
