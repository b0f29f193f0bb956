"""Playbook rules in a terminal, as JSON and as a page."""

import textwrap
from collections.abc import Sequence
from typing import Any

from cr_core.knowledge.hits import Hit, Link
from cr_core.playbook.rule import PlaybookRule
from cr_core.text.control_characters import printable
from kb_builder.commands.output import hit_fields, print_hit
from kb_builder.report.page import page_templates

MOST_LINKS_LISTED = 3
_PAST_TENSE = {"pin": "pinned", "edit": "edited"}


def states(rule: PlaybookRule) -> list[str]:
    decided = [word for action, word in _PAST_TENSE.items() if rule.has(action)]
    return decided + ([] if rule.state == "active" else [rule.state])


def origin(rule: PlaybookRule) -> str:
    if rule.kind in ("added", "proposed") and rule.sources[0].url:
        return f"{rule.kind} in {rule.sources[0].title}"
    if rule.kind not in ("learned", "lesson"):
        return "added by hand" if rule.kind == "added" else f"from {rule.sources[0].title}"
    return f"raised in {_mrs(len(rule.sources))}, last in {rule.sources[0].title}"


def record(rule: PlaybookRule) -> list[str]:
    lines = []
    if rule.replayed is not None:
        lines.append(
            f"Replayed on like code in {_mrs(rule.replayed)} where nobody asked for it: "
            f"it fired in {rule.unasked}."
        )
    if rule.comments:
        outcomes = f"acted on in {rule.count('acted')}, dismissed in {rule.count('dismissed')}"
        lines.append(f"Its comments, in {_mrs(len(rule.comments))}: {outcomes}.")
    if rule.state == "active" and not rule.may_go_inline:
        lines.append("Reviewers seldom ask for it nowadays, so its findings go in the folded list.")
    return lines


def as_hit(rule: PlaybookRule) -> Hit:
    links = [Link(source.title, source.url) for source in rule.sources[:MOST_LINKS_LISTED]]
    kind = "lesson" if rule.kind in ("learned", "added", "proposed") else rule.kind
    return Hit(kind, rule.text, rule.code, origin(rule), links, id=rule.id, fix=rule.fix)


def rule_fields(rule: PlaybookRule) -> dict[str, Any]:
    details = {"exception", "paths", "languages", "regex", "replayed", "unasked"}
    outcomes = {outcome: rule.count(outcome) for outcome in ("acted", "dismissed")}
    return (
        hit_fields(as_hit(rule))
        | {"states": states(rule)}
        | rule.model_dump(include=details)
        | outcomes
    )


def print_rule(rule: PlaybookRule) -> None:
    print_hit(" ".join([rule.id, *(f"[{state}]" for state in states(rule))]), as_hit(rule))


def print_details(rule: PlaybookRule) -> None:
    fields = {
        "State": ", ".join(states(rule)) or "active",
        "Except": rule.exception,
        "Files": ", ".join((*rule.paths, *rule.languages)) or "all",
        "Checked by": f"the regex {rule.regex}" if rule.regex else "the model",
        "Example": rule.code and "\n" + textwrap.indent(textwrap.dedent(rule.code), "  | "),
        "A reviewer said": rule.comment,
        "Record": " ".join([f"{origin(rule)}.", *record(rule)]),
        "Sources": "".join(f"\n  {one.title} {one.url or ''}".rstrip() for one in rule.sources),
    }
    rows = (f"{name}: {text}" for name, text in fields.items() if text)
    print(printable("\n".join([f"{rule.id}  {rule.text}", "", *rows])))


def render_page(project: str, rules: Sequence[PlaybookRule]) -> str:
    templates = page_templates()
    templates.filters |= {
        "states": states,
        "origin": origin,
        "record": record,
        "dedent": textwrap.dedent,
    }
    return templates.get_template("playbook.html").render(project=project, rules=rules)


def _mrs(count: int) -> str:
    return "1 MR" if count == 1 else f"{count} MRs"
