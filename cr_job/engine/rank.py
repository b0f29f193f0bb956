"""The order of findings, and the last word on each."""

from collections import defaultdict
from collections.abc import Sequence

from cr_core.text.globs import matches
from cr_job.domain.finding_identity import is_convention, is_duplicate, says_the_same
from cr_job.domain.review import SEVERITIES, Finding, Source, Suppressed
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.suggestions import with_sound_fixes
from cr_job.text.wording import Wording

# On a release branch: crashes, data loss, wrong results and security.
_WORTH_A_LATE_FIX = ("bug", "security", "concurrency", "contract", "business")


def importance(finding: Finding) -> tuple[object, ...]:
    return (*_gravity(finding), -finding.confidence, finding.file, finding.line)


def _gravity(finding: Finding) -> tuple[object, ...]:
    """Defects come before conventions, so that a nit never displaces a bug."""
    return (
        not finding.is_established,
        finding.scope == "follow-up",
        not finding.must_fix,
        is_convention(finding),
        SEVERITIES.index(finding.severity),
    )


def rank(
    inputs: ReviewInputs, findings: Sequence[Finding]
) -> tuple[list[Finding], list[Suppressed]]:
    """Of findings on one fault, the graver stands; then a rule's, then the earlier."""
    by_file, duplicates = _one_for_each_fault(findings)
    if outranked := _outranked_rules(inputs, by_file):
        # Again without them, since nothing may wait behind a finding that is not shown.
        rest = [_citing(inputs, outranked, one) for one in findings if one not in outranked]
        by_file, duplicates = _one_for_each_fault(rest)
        duplicates += (_behind(None, finding) for finding in outranked)
    transcoded = {file.path for file in inputs.change.files if file.is_transcoded}
    finished = (
        _with_links(inputs, finding)
        for path, in_file in by_file.items()
        for finding in with_sound_fixes(
            [_for_branch(inputs, one) for one in in_file], inputs.change.head, path in transcoded
        )
    )
    return sorted(finished, key=importance), duplicates


def _one_for_each_fault(
    findings: Sequence[Finding],
) -> tuple[dict[str, list[Finding]], list[Suppressed]]:
    by_file: dict[str, list[Finding]] = defaultdict(list)
    duplicates = []
    for finding in sorted(findings, key=lambda one: (one.detector == "model", _gravity(one))):
        kept = by_file[finding.file]
        others = kept if finding.detector == "model" else []
        if twin := next((other for other in others if is_duplicate(finding, other)), None):
            duplicates.append(_behind(twin.rule_id, finding))
            if twin.detector == "model":
                models = sorted({*twin.models, *finding.models})
                kept[kept.index(twin)] = twin.model_copy(update={"models": models})
        else:
            kept.append(finding)
    return by_file, duplicates


def _outranked_rules(inputs: ReviewInputs, by_file: dict[str, list[Finding]]) -> list[Finding]:
    """Rules' findings on a fault that a model rates graver.

    A team's rule gives way only to a finding that says the same, and a locked rule never.
    """
    shipped, outranked = {rule.id for rule in inputs.rules.rules if rule.pack}, []
    for kept in by_file.values():
        of_models = [one for one in kept if one.detector == "model"]
        for finding in kept:
            if finding.detector != "rule" or inputs.rules.lock_on(finding.rule_id):
                continue
            twins = (one for one in of_models if is_duplicate(finding, one))
            if any(finding.rule_id in shipped or says_the_same(finding, one) for one in twins):
                outranked.append(finding)
    return outranked


def _citing(inputs: ReviewInputs, outranked: Sequence[Finding], finding: Finding) -> Finding:
    """With the rules that it speaks for."""
    cited = (one for one in outranked if is_duplicate(one, finding) and says_the_same(one, finding))
    sources = [source for one in cited for source in _with_links(inputs, one).sources]
    if finding.detector != "model" or not sources:
        return finding
    return finding.model_copy(update={"sources": [*finding.sources, *sources]})


def _behind(rule_id: str | None, finding: Finding) -> Suppressed:
    who = f"rule {rule_id}" if rule_id else "another finding"
    return Suppressed.of(finding, f"{who} reports a fault on this line", is_duplicate=True)


def _for_branch(inputs: ReviewInputs, finding: Finding) -> Finding:
    branch = inputs.change.target_branch
    is_release = bool(branch) and matches(inputs.config.release_branches, branch)
    if is_release and finding.category not in _WORTH_A_LATE_FIX:
        return finding.model_copy(update={"suggestion": None})
    return finding


def _with_links(inputs: ReviewInputs, finding: Finding) -> Finding:
    """A team rule links to its file, as it was read, and to the page that explains it."""
    rule = next((rule for rule in inputs.rules.rules if rule.id == finding.rule_id), None)
    if rule is None:
        return finding
    sources = []
    for source in finding.sources:
        is_rule = source.kind == "rule"
        sources.append(source.model_copy(update={"url": rule.origin_url}) if is_rule else source)
        if is_rule and rule.url:
            title = Wording(inputs.config.language)("rule_page")
            sources.append(Source(kind="rule_page", title=title, url=rule.url))
    return finding.model_copy(update={"sources": sources})
