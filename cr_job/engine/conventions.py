"""The playbook in one review: which rules apply, their findings, and which of those go inline."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from cr_core.git.diff import FileDiff
from cr_core.hashing import digest
from cr_core.playbook.rule import RULE_PREFIX, PlaybookRule
from cr_job.domain.review import SEVERITIES, Finding, Source
from cr_job.engine.inputs import ReviewInputs
from cr_job.rules import Rule, RuleSet, run_rules
from cr_job.team.guidelines import guideline_rules
from cr_job.text.markdown import one_line
from cr_job.text.token_limits import shorten
from cr_job.text.wording import Wording

MOST_SOURCES = 3
MOST_OTHER_PLACES = 10
QUOTED_RULE_TOKENS = 100


async def load_playbook(inputs: ReviewInputs) -> list[PlaybookRule]:
    """Those in force, less the ones that the team has promoted or disabled in `.review/`."""
    stored = await inputs.knowledge.playbook()
    own = guideline_rules(inputs.guidelines, inputs.config, inputs.change)
    own += (rule for file in inputs.written for rule in file.rules)
    taken = {name.strip().lower() for name in inputs.config.disable_rules}
    taken |= {rule.id.lower() for rule in inputs.rules.rules}
    rules: dict[str, PlaybookRule] = {}
    for rule in sorted((*own, *stored), key=lambda rule: not rule.is_written):
        if rule.state == "active" and rule.rule_id not in taken:
            rules.setdefault(rule.id, rule)
    return list(rules.values())


def written_hash(rules: Iterable[PlaybookRule]) -> str:
    """It changes when a person edits or curates stored rules, and not with nightly learning."""
    by_people = (rule for rule in rules if rule.is_written or rule.decisions)
    parts = [(r.id, r.text, r.code, r.paths, r.languages, r.severity, r.state) for r in by_people]
    return digest(*sorted(parts)) if parts else ""


def is_from_playbook(finding: Finding) -> bool:
    return (finding.rule_id or "").startswith(RULE_PREFIX)


def is_outdated(inputs: ReviewInputs, playbook: Sequence[PlaybookRule], finding: Finding) -> bool:
    """Its rule has left the playbook, or has another wording or severity now."""
    if not is_from_playbook(finding) or any(r.id == finding.rule_id for r in inputs.rules.rules):
        return False
    rule = next((rule for rule in playbook if rule.rule_id == finding.rule_id), None)
    now = finding_fields(rule, "", inputs.config.language) if rule else None
    return (
        not now
        or now["message"] not in finding.message
        or (now["severity"], now["advisory"]) != (finding.severity, finding.advisory)
    )


def finding_fields(rule: PlaybookRule, remark: str, language: str) -> dict[str, Any]:
    """Only a rule to which people gave a severity can gate."""
    say, text = Wording(language), shorten(one_line(rule.text), QUOTED_RULE_TOKENS)
    is_binding = rule.severity in SEVERITIES
    return {
        "rule_id": rule.rule_id,
        "category": "convention",
        "severity": rule.severity if is_binding else "low",
        "advisory": not is_binding,
        "must_fix": True,
        "message": f"{remark}\n\n{say('team_rule')}{say(': ')}{text}".strip(),
        "sources": [
            Source(kind="rule", title=rule.rule_id),
            *(
                Source(kind=rule.kind, title=s.title, url=s.url)
                for s in rule.sources[:MOST_SOURCES]
            ),
        ],
    }


def pattern_findings(
    inputs: ReviewInputs, playbook: Sequence[PlaybookRule], files: Sequence[FileDiff]
) -> list[Finding]:
    """Of the rules that a regex checks, at no cost in tokens."""
    rules = {rule.rule_id: rule for rule in playbook if rule.regex}
    patterns = tuple(
        Rule.model_construct(id=id_, severity="low", message="", regex=r.regex, paths=[*r.paths])
        for id_, r in rules.items()
    )
    findings = []
    for pattern in patterns:
        results = run_rules(RuleSet((pattern,)), files, inputs.change.head)
        findings += results.findings
        can_gate = rules[pattern.id].severity in SEVERITIES
        for path, cause in results.failed.items():
            inputs.steps.note("playbook", "failed" if can_gate else "degraded", f"{path}: {cause}")
    language = inputs.config.language
    return [
        found.model_copy(update=finding_fields(rules[found.rule_id or ""], "", language))
        for found in findings
    ]


def one_for_each_rule(
    inputs: ReviewInputs, playbook: Sequence[PlaybookRule], findings: Sequence[Finding]
) -> list[Finding]:
    """In the playbook's order, after all others. Only the best few advisory ones go inline."""
    others: list[Finding] = []
    by_rule: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        # Each place that gates stays a finding of its own, to be fixed or dismissed by itself.
        may_merge = finding.is_established and not finding.gates(inputs.config.fail_on)
        (by_rule[finding.rule_id] if is_from_playbook(finding) and may_merge else others).append(
            finding
        )
    room, merged = inputs.config.max_convention_comments, []
    for rule in playbook:
        if places := by_rule.pop(rule.rule_id, None):
            first = _with_other_places(places[0], places[1:], Wording(inputs.config.language))
            is_inline = not first.advisory or (room > 0 and first.must_fix and rule.may_go_inline)
            room -= is_inline
            merged.append(first.model_copy(update={"must_fix": is_inline, "advisory": True}))
    return [*others, *merged, *(finding for rest in by_rule.values() for finding in rest)]


def _with_other_places(first: Finding, others: Sequence[Finding], say: Wording) -> Finding:
    places = [f"`{one.file}:{one.line}`" for one in others[:MOST_OTHER_PLACES]]
    if len(others) > MOST_OTHER_PLACES:
        places.append(say("more", n=len(others) - MOST_OTHER_PLACES))
    also = f"\n\n{say('also_at')}{say(': ')}{say(', ').join(places)}" if places else ""
    remark, rule_follows, rule = first.message.partition(f"\n\n{say('team_rule')}")
    return first.model_copy(update={"message": remark + also + rule_follows + rule})
