"""Holding a review to the rules that are locked, and saying what did not lift them."""

from collections.abc import Sequence

from cr_core.git.diff import FileDiff
from cr_core.secrets.files import holds_secrets
from cr_job.domain.review import Finding
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.select.files import Selection
from cr_job.engine.select.skipping import link_kind
from cr_job.rules import Rule, RuleResults, RuleSet, apply_suppressions, run_rules
from cr_job.rules.secrets import RULE_ID as SECRET_RULE
from cr_job.team.layers import Refusal
from cr_job.text.wording import Wording


def run_on_skipped(inputs: ReviewInputs, selection: Selection) -> RuleResults:
    """Locked regex and AST rules also judge the files that a lower layer keeps from the review."""
    results, rules = RuleResults(), inputs.rules
    skipped = [
        file
        for file in selection.secrets_only
        if file.path in selection.skipped and file.status != "deleted" and not link_kind(file)
        if not (holds_secrets(file.path) or holds_secrets(file.old_path))
    ]
    for rule in rules.locked if skipped else ():
        files = [file for file in skipped if rules.is_held_to(rule, file.path)]
        if rule.detector != "model" and files:
            found = run_rules(RuleSet((rule,)), files, inputs.change.head)
            results.findings.extend(found.findings)
            results.failed.update(found.failed | _unread(rule, files))
    return results


def _unread(rule: Rule, files: Sequence[FileDiff]) -> dict[str, str]:
    cause = f"rule {rule.id}: it is locked, and the file could not be read"
    return {file.path: cause for file in files if file.withheld}


def unheeded(inputs: ReviewInputs, locked: Sequence[Finding], selection: Selection) -> list[str]:
    """A notice for each thing that would have held back one of these findings of locked rules."""
    if not locked:
        return []
    files, language = selection.files + selection.secrets_only, inputs.config.language
    silenced = apply_suppressions(locked, files, inputs.change.head, inputs.change.is_whole_files)[
        1
    ]
    attempts: list[tuple[str, Finding]] = [
        (f"cr-ignore ({one.file}:{one.line})", one) for one in silenced
    ]
    for finding in locked:
        if finding.severity != "critical":  # no accepted design holds those back
            attempts += [(one.file, finding) for one in inputs.accepted if one.covers(finding)]
        if finding.file in selection.skipped and finding.rule_id != SECRET_RULE:
            attempts.append((Wording(language)("locked.skipping", path=finding.file), finding))
    refusals = (
        Refusal(where, finding.rule_id or "", lock.file)
        for where, finding in attempts
        if (lock := inputs.rules.lock_on(finding.rule_id))
    )
    return [refusal.text(language) for refusal in dict.fromkeys(refusals)]


def lock_notices(inputs: ReviewInputs) -> list[str]:
    language, paths = inputs.config.language, [file.path for file in inputs.change.files]
    notices = [refusal.text(language) for refusal in inputs.rules.refusals]
    if not inputs.options.use_model:
        unjudged = [r.id for r in inputs.rules.for_model(paths) if inputs.rules.lock_on(r.id)]
        notices += [Wording(language)("locked.unjudged", name=name) for name in unjudged]
    return notices
