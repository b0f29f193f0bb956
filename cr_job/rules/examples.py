"""Trying a rule on its own examples."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from cr_core.git.diff import as_added
from cr_core.git.trees import EmptyTree
from cr_job.domain.review import Finding
from cr_job.rules import structure
from cr_job.rules.load import RuleSet
from cr_job.rules.rule import SUFFIXES, Rule
from cr_job.rules.run import run_rules


def problems(rule: Rule) -> Iterator[str]:
    """Where an AST or regex rule disagrees with its examples."""
    examples = rule.examples
    if examples.path and not rule.applies_to(examples.path):
        yield f"it does not apply to its examples' path, {examples.path}"
        return
    if len(examples.fixed) > len(examples.bad):
        yield "it has more fixed examples than bad ones"
        return
    for number, (code, fixed) in enumerate(zip_longest(examples.bad, examples.fixed), 1):
        findings, failure = _try(rule, code)
        if failure or not findings:
            yield failure or f"bad example {number} does not fire: {_opening(code)}"
        elif fixed is not None and (result := _fixed(code, findings)) != fixed.strip():
            yield f"bad example {number} is rewritten as {result!r}, not as {fixed.strip()!r}"
    for number, code in enumerate(examples.good, 1):
        findings, failure = _try(rule, code)
        if failure or findings:
            yield failure or f"good example {number} fires: {_opening(findings[0].quote)}"


def _try(rule: Rule, code: str) -> tuple[list[Finding], str]:
    """The findings in the first of the rule's languages that yields any, or why it failed."""
    everywhere = rule.model_copy(update={"paths": [], "exclude": [], "skip_tests": False})
    for path in example_paths(rule):
        results = run_rules(RuleSet((everywhere,)), [as_added(path, code)], EmptyTree())
        if results.findings or results.failed:
            return results.findings, results.failed.get(path, "")
    return [], ""


def example_paths(rule: Rule) -> list[str]:
    if rule.examples.path:
        return [rule.examples.path]
    languages = structure.languages(rule) if rule.detector == "ast" else rule.language[:1]
    if languages == ["mybatis"]:
        return ["ExampleMapper.xml"]
    if rule.language and set(rule.language) <= {"vue", "svelte"}:
        languages = rule.language
    return [f"example{SUFFIXES[language][0]}" for language in languages] or ["example"]


def _fixed(code: str, findings: list[Finding]) -> str:
    lines = code.split("\n")
    for finding in reversed(findings):
        if finding.suggestion is not None:
            lines[finding.line - 1 : finding.end_line] = filter(None, [finding.suggestion])
    return "\n".join(lines).strip()


def _opening(code: str) -> str:
    return re.sub(r"\s+", " ", code).strip()[:80]
