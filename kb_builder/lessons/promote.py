"""A playbook rule as a team rule in `.review/rules`, where it is versioned and can gate."""

from pathlib import Path

import yaml

from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_core.playbook.rule import PlaybookRule
from cr_core.text.languages import LANGUAGES


def promote(rule: PlaybookRule, severity: str, checkout: Path) -> Path:
    """The team rule keeps the rule's id, by which reviews know to leave the playbook's out."""
    path = checkout / ".review" / "rules" / f"lesson-{rule.id}.yml"
    if path.exists():
        raise UsageError(f"{path} exists already; edit it, or delete it first")
    fields = {
        "id": rule.rule_id,
        "severity": severity,
        "category": "convention",
        "message": rule.text,
        "exceptions": rule.exception,
        "paths": list(rule.paths) or _globs(rule),
        "regex": rule.regex,
    }
    entry = {name: value for name, value in fields.items() if value}
    write_text(path, yaml.safe_dump([entry], allow_unicode=True, sort_keys=False, width=100))
    return path


def _globs(rule: PlaybookRule) -> list[str]:
    suffixes = (suffix for language in LANGUAGES.values() for suffix in language.suffixes.split())
    return [f"*.{s}" for s in suffixes if rule.applies_to(f"a.{s}")] if rule.languages else []
