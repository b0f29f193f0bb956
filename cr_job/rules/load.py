"""Reading the team's rule files and the shipped packs into one set."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import seeds
from cr_core.errors import UsageError, explain
from cr_core.files.io import parse_yaml
from cr_core.git.trees import Tree
from cr_core.hashing import digest
from cr_core.playbook.rule import RULE_PREFIX
from cr_job.rules import expressions, structure
from cr_job.rules import secrets as leaks
from cr_job.rules.rule import Rule, RuleDefinition
from cr_job.rules.shape import check_shape
from cr_job.team.config import Config, nearest, read_team_file

RULES_FOLDER = ".review/rules"
PACKS_FOLDER = Path(seeds.__file__).parent / "rules"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest(*(rule.model_dump_json(exclude={"examples"}) for rule in self.rules))

    def for_model(self, paths: Iterable[str]) -> list[Rule]:
        """The rules that the model is to judge in any of these files."""
        paths = list(paths)
        judged = (rule for rule in self.rules if rule.detector == "model")
        return [rule for rule in judged if any(map(rule.applies_to, paths))]


def load_rules(policy: Tree, config: Config) -> RuleSet:
    team = team_rules(policy, config.language)
    shipped = [rule for pack in config.packs for rule in pack_rules(pack, config.language)]
    rules = {rule.id.lower(): rule for rule in (*shipped, *team)}
    disabled = {name.strip().lower() for name in config.disable_rules}
    for name in sorted(disabled - rules.keys() - {leaks.RULE_ID}):
        if not name.startswith(RULE_PREFIX):
            log.warning("`disable_rules` names `%s`, which is no rule in use", name)
    kept = (rule for name, rule in rules.items() if name not in disabled)
    return RuleSet(tuple(sorted(kept, key=lambda rule: bool(rule.pack))))


def pack_names() -> list[str]:
    return sorted(folder.name for folder in PACKS_FOLDER.iterdir() if folder.is_dir())


def pack_rules(pack: str, language: str) -> list[Rule]:
    if (pack := pack.strip().lower()) not in pack_names():
        raise UsageError(f"`packs` names an unknown pack, `{pack}`; {nearest(pack, pack_names())}")
    return [
        Rule.of(definition, pack=pack)
        for file in sorted((PACKS_FOLDER / pack).glob("*.yml"))
        for definition in _definitions(file.read_text("utf-8"), file.name, language)
    ]


def team_rules(policy: Tree, language: str) -> list[Rule]:
    paths = [p for p in policy.files_under(RULES_FOLDER) if p.lower().endswith((".yml", ".yaml"))]
    policy.preload(paths)
    rules: dict[str, Rule] = {}
    for path in paths:
        if (text := read_team_file(policy, path)) is None:
            raise UsageError(f"{path} cannot be read; a rules file may not be a link")
        for rule in parse_rules(text, path, language):
            if (first := rules.setdefault(rule.id.lower(), rule)) is not rule:
                raise UsageError(f"{path}: rule {rule.id}: {first.origin} already has this id")
    return list(rules.values())


def parse_rules(text: str, path: str, language: str) -> Iterator[Rule]:
    """The rules of one of the team's files, each proved able to run."""
    check_shape(text, path)
    for definition in _definitions(text, path, language):
        rule = Rule.of(definition, origin=path)
        try:
            _validate_detector(rule)
        except ValueError as error:
            raise UsageError(f"{path}: rule {rule.id}: {error}") from None
        yield rule


def _definitions(text: str, path: str, language: str) -> Iterator[RuleDefinition]:
    for number, entry in enumerate(_entries(parse_yaml(text, path), path), 1):
        try:
            yield RuleDefinition.model_validate(entry, context={"language": language})
        except ValidationError as error:
            name = isinstance(entry, dict) and entry.get("id")
            raise UsageError(f"{path}: rule {name or number}: {explain(error)}") from None


def _entries(content: Any, path: str) -> list[Any]:
    if isinstance(content, dict):
        is_wrapped = [str(key).lower() for key in content] == ["rules"]
        content = next(iter(content.values())) if is_wrapped else [content]
    if not isinstance(content, list | None):
        raise UsageError(f"{path}: expected a list of rules, each starting with `- id:`")
    return [entry for entry in content or [] if entry is not None]


def _validate_detector(rule: Rule) -> None:
    for name in ("regex", "trigger", "unless"):
        try:
            expressions.validate(getattr(rule, name) or "")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    unbound = []
    if rule.regex:
        pattern = expressions.compiled(rule.regex)
        references = expressions.GROUP.findall(" ".join(rule.rewrite))
        unbound = [name for name in references if not expressions.has_group(pattern, name)]
    elif rule.detector == "ast":
        structure.validate(rule)
        names = structure.METAVARIABLE.findall
        bound = names(f"{rule.pattern} {rule.rule} {rule.constraints} {rule.utils}")
        unbound = [name for name in names(" ".join(rule.rewrite)) if name not in bound]
    if unbound:
        raise ValueError(f"rewrite: the rule captures nothing as `{unbound[0]}`")
