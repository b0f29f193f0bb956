"""The AST detector: ast-grep patterns and rules."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ast_grep_py import SgNode, SgRoot

from cr_job.rules.flow import reached
from cr_job.rules.passages import Match, Passage, TextPosition
from cr_job.rules.rule import Rule
from cr_job.text.syntax import EXTENSIONS, HOSTS, language_of, parse

METAVARIABLE = re.compile(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$[A-Z_][A-Z0-9_]*")

# At the top of a file these grammars read `f(x)` as a declaration or a conversion, or not at all.
_FUNCTION_BODIES = {
    "c": ["void f() { …; }"],
    "cpp": ["void f() { …; }", "int f() { return …; }"],  # `a && b;` declares a reference
    "go": ["func f() { … }"],
    "java": ["class C { void f() { …; } }"],
    "csharp": ["class C { void f() { …; } }", "class C { int f() { return …; } }"],
    "rust": ["fn f() { …; }"],
    "php": ["<?php …;"],
    "dart": ["void f() { …; }"],
}


class PatternError(ValueError):
    pass


def languages(rule: Rule) -> list[str]:
    """The languages that a rule names, itself or by the endings of its paths."""
    if rule.language:
        parsers = (HOSTS.get(f".{name}", name) for name in rule.language)
        return [name for name in dict.fromkeys(parsers) if name in EXTENSIONS]
    if rule.paths and all(re.search(r"[^/]\.\w+$", glob) for glob in rule.paths):
        return list(dict.fromkeys(filter(None, map(language_of, rule.paths))))
    return list(EXTENSIONS)


def validate(rule: Rule) -> None:
    """Raises PatternError unless it works in each language it names, or in one if it names none."""
    if not (candidates := languages(rule)):
        raise PatternError("no parser is built in for its `paths` or `language`; use `regex`")
    for pattern in rule.pattern:
        if not any(_reading(pattern, language) for language in candidates):
            names = " or ".join(candidates) if len(candidates) < len(EXTENSIONS) else "any language"
            raise _unreadable(pattern, names)
    if rule.language or not any(config_for(rule, language) for language in candidates):
        for language in candidates:
            _compile(rule, language)


def _unreadable(pattern: str, language: str) -> PatternError:
    return PatternError(f"the pattern `{pattern.strip()}` is not one piece of code in {language}")


def config_for(rule: Rule, language: str) -> Any:
    """The rule as ast-grep takes it, or None if it means nothing in this language."""
    try:
        return _compile(rule, language)
    except PatternError:
        return None


def _compile(rule: Rule, language: str) -> Any:
    parts = [_in_context(rule.rule, language, rule.language)] if rule.rule else []
    if rule.pattern:
        patterns = [one for one in rule.pattern if _reading(one, language)] or rule.pattern
        parts.insert(0, {"any": [_pattern(pattern, language) for pattern in patterns]})
    config: Any = {"rule": {"all": parts}}
    for name, rules in (("constraints", rule.constraints), ("utils", rule.utils)):
        config[name] = {
            k.lstrip("$"): _in_context(v, language, rule.language) for k, v in rules.items()
        }
    if not rule.pack:
        flow = (_with_rule(config, part, language, rule) for _, part in rule.flow or () if part)
        for one in (config, *flow):
            if cause := _refusal(one, language):
                raise PatternError(f"ast-grep refuses it as {language}: {cause}")
    return config


def _with_rule(config: Any, part: dict[str, Any], language: str, rule: Rule) -> Any:
    return {"rule": _in_context(part, language, rule.language), "utils": config["utils"]}


def _refusal(config: Any, language: str) -> str | None:
    try:
        parse("", language).find(config)
    except Exception as error:  # noqa: BLE001 - ast-grep raises plain Exception for a wrong key
        cause = re.split(r"Stack\sbacktrace:", str(error))[0]  # there if RUST_BACKTRACE is set
        return " ".join(re.sub(r"Caused by:|\n\s*\d+:", ";", cause).split())
    return None


@cache
def _has_kind(language: str, kind: str) -> bool:
    return language in EXTENSIONS and not _refusal({"rule": {"kind": kind}}, language)


def _is_for_another(alternative: Any, language: str, named: list[str]) -> bool:
    """Whether its `kind` exists only in another of the named languages."""
    kind = alternative.get("kind") if isinstance(alternative, dict) else None
    if len(named) < 2 or not isinstance(kind, str) or _has_kind(language, kind):
        return False
    return any(_has_kind(other, kind) for other in named)


def _in_context(rule: Any, language: str, named: list[str]) -> Any:
    """`rule`, with each plain pattern replaced by its reading, less other languages' kinds."""
    if isinstance(rule, list):
        return [_in_context(item, language, named) for item in rule]
    if not isinstance(rule, dict):
        return rule
    if isinstance(rule.get("any"), list):
        rule = rule | {"any": [a for a in rule["any"] if not _is_for_another(a, language, named)]}
    result = {key: _in_context(value, language, named) for key, value in rule.items()}
    if isinstance(rule.get("pattern"), str) and isinstance(result.get("all", []), list):
        result["all"] = [_pattern(result.pop("pattern"), language), *result.get("all", [])]
    return result


def _pattern(pattern: str, language: str) -> dict[str, Any]:
    if not (reading := _reading(pattern, language)):
        raise _unreadable(pattern, language)
    return {"pattern": reading}


@cache
def _reading(pattern: str, language: str) -> str | dict[str, str] | None:
    """The pattern, wrapped in context if ast-grep needs that; None if it cannot be parsed."""
    pattern = pattern.strip()
    if re.fullmatch(r"\$?\w+", pattern):
        return pattern
    # `$$$` may stand for arguments, statements or members.
    for filler in ("x", "", "x;"):
        code = METAVARIABLE.sub("x", re.sub(r"\$\$\$[A-Z0-9_]*", filler, pattern))
        if reading := _as_expression(pattern, code, language):
            return reading
        root = SgRoot(code + "\n", language).root()
        if not root.find(kind="ERROR") and not _refusal({"rule": {"pattern": pattern}}, language):
            return pattern
    return None


def _as_expression(pattern: str, code: str, language: str) -> dict[str, str] | None:
    for body in _FUNCTION_BODIES.get(language, ()):
        root = SgRoot(body.replace("…", code), language).root()
        statement = root.find(
            kind="return_statement" if "return" in body else "expression_statement"
        )
        for node in statement.children() if statement and not root.find(kind="ERROR") else ():
            if node.text() == code and _is_expression(node):
                return {"context": body.replace("…", pattern), "selector": node.kind()}
    return None


def _is_expression(node: SgNode) -> bool:
    """Not one that the parser completed with an empty token, nor C#'s form of a statement."""
    parts = node.children()
    return bool(parts and parts[-1].text()) and node.kind() != "throw_expression"


def could_match(rule: Rule, text: str) -> bool:
    """False only if the text lacks a word of each pattern, which saves parsing it."""
    return not rule.pattern or any(
        all(word in text for word in re.findall(r"\w+", METAVARIABLE.sub(" ", pattern)))
        for pattern in rule.pattern
    )


def search(rule: Rule, config: Any, passage: Passage, language: str) -> Iterator[Match]:
    wanted = set(METAVARIABLE.findall(f"{rule.message} {rule.fix} {rule.rewrite}"))
    for node, captures in _nodes(rule, config, parse(passage.text, language), language):
        captures |= {
            name: text for name in wanted if (text := _capture(node, name, passage)) is not None
        }
        yield Match(*_span(node, passage), captures, _rewrite(rule, node, language))


def _nodes(
    rule: Rule, config: Any, root: SgNode, language: str
) -> list[tuple[SgNode, dict[str, str]]]:
    """The matches, each with what its flow captured."""
    nodes = root.find_all(config)
    if not rule.flow:
        return [(node, {}) for node in nodes]

    def find(part: dict[str, Any]) -> list[SgNode]:
        return root.find_all(_with_rule(config, part, language, rule)) if part else []

    return [(node, {"$VALUE": value}) for node, value in reached(nodes, rule.flow, find)]


def _rewrite(rule: Rule, node: SgNode, language: str) -> str | None:
    if len(rule.rewrite) <= 1:
        return next(iter(rule.rewrite), None)
    for pattern, rewrite in zip(rule.pattern, rule.rewrite, strict=True):
        if _reading(pattern, language) and node.matches(**_pattern(pattern, language)):
            return rewrite
    return None


def _capture(node: SgNode, name: str, passage: Passage) -> str | None:
    if not name.startswith("$$$"):
        captured = node.get_match(name[1:])
        return captured.text() if captured else None
    if not (nodes := node.get_multiple_matches(name[3:])):
        return ""
    return passage.between(_span(nodes[0], passage)[0], _span(nodes[-1], passage)[1])


def _span(node: SgNode, passage: Passage) -> tuple[TextPosition, TextPosition]:
    span = node.range()
    return (
        TextPosition(passage.first + span.start.line, span.start.column),
        TextPosition(passage.first + span.end.line, span.end.column),
    )
