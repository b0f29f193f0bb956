"""Reading each layer's rule files and the shipped packs into one set."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import seeds
from cr_core.errors import UsageError, explain
from cr_core.files.io import decode, parse_yaml
from cr_core.git.trees import Tree
from cr_core.hashing import digest
from cr_core.playbook.rule import RULE_PREFIX
from cr_core.policy.layer import Layer
from cr_job.rules import expressions, structure
from cr_job.rules import secrets as leaks
from cr_job.rules.locks import Lock
from cr_job.rules.rule import Rule, RuleDefinition
from cr_job.rules.shape import check_shape
from cr_job.team.config import Config, nearest
from cr_job.team.layers import Level, Refusal, Team
from cr_job.team.standards import KEPT_FILES
from cr_job.text.notebooks import is_notebook

PACKS_FOLDER = Path(seeds.__file__).parent / "rules"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()
    locks: Mapping[str, Lock] = field(default_factory=dict)  # by id in lower case
    refusals: tuple[Refusal, ...] = ()  # of settings too

    @cached_property
    def digest(self) -> str:
        """Of what the model is shown or is judged by."""
        unseen = {"examples", "url", "origin_url", "locked"}
        return digest(*(rule.model_dump_json(exclude=unseen) for rule in self.rules))

    @cached_property
    def locked(self) -> list[Rule]:
        return [rule for rule in self.rules if self.lock_on(rule.id)]

    def lock_on(self, rule_id: str | None) -> Lock | None:
        return self.locks.get((rule_id or "").lower())

    def is_held_to(self, rule: Rule, path: str) -> bool:
        """Whether the rule judges this file whatever lower layers say."""
        lock = self.lock_on(rule.id)
        return bool(lock and rule.applies_to(path) and lock.reaches(path))

    def comes_under_lock(self, old_path: str, path: str) -> bool:
        """Whether a locked rule judges a renamed file that it did not judge before."""
        held = self.is_held_to
        return any(held(rule, path) and not held(rule, old_path) for rule in self.locked)

    def needs_reviewed(self, path: str, has_model: bool) -> bool:
        """Other locked rules can run on a skipped file, but a skipped notebook is only JSON."""
        needy = (
            r for r in self.locked if is_notebook(path) or (has_model and r.detector == "model")
        )
        return any(self.is_held_to(rule, path) for rule in needy)

    def for_model(self, paths: Iterable[str]) -> list[Rule]:
        """The rules that the model is to judge in any of these files."""
        paths = list(paths)
        judged = (rule for rule in self.rules if rule.detector == "model")
        return [rule for rule in judged if any(map(rule.applies_to, paths))]


def load_rules(tree: Tree, config: Config) -> RuleSet:
    """Those of a repository with these settings and no policy."""
    return rules_of(Team.with_config(tree, config))


def rules_of(team: Team) -> RuleSet:
    merge = _Merge(team)
    for number, level in enumerate(team.levels):
        merge.add(number, level)
    return merge.result()


class _Merge:
    """Layer by layer: a rule replaces one of the same id from above, unless that is locked."""

    def __init__(self, team: Team) -> None:
        self._team, self._refusals = team, list(team.refusals)
        self._written: dict[str, Rule] = {}  # this and the next two: by id in lower case
        self._locks: dict[str, Lock] = {}
        self._disabled_by: dict[str, Level] = {}

    def add(self, number: int, level: Level) -> None:
        own = [
            rule
            for rule in _layer_rules(level.layer, self._team.config.language)
            if self._may_change(rule.id, rule.origin)
        ]
        for rule in own:
            self._written[rule.id.lower()] = rule
            self._disabled_by.pop(rule.id.lower(), None)
        self._disable(level)
        shipped = self._shipped(level.config.packs, level.file)
        named = dict.fromkeys(level.own.locked_rules(), level.file)
        for name, file in (named | {r.id.lower(): r.origin for r in own if r.locked}).items():
            if self._disabled_by.pop(name, None) is level:
                raise UsageError(f"{level.file}: `{name}` is both locked and in disable_rules")
            self._lock(name, Lock(file, number, level.config))
        if "packs" in level.own.locked_settings():
            for name in shipped.keys() - self._disabled_by.keys():
                self._lock(name, Lock(level.file, number, level.config))

    def _disable(self, level: Level) -> None:
        if "disable_rules" in level.own.written() and not level.own.disable_rules:
            self._disabled_by.clear()
        for name in map(str.lower, level.own.disable_rules):
            if name.startswith("!"):
                self._disabled_by.pop(name[1:].strip(), None)
            elif self._may_change(name, level.file):
                self._disabled_by[name] = level

    def _may_change(self, name: str, where: str) -> bool:
        if lock := self._locks.get(name.lower()):
            self._refusals.append(Refusal(where, name, lock.file))
        return not lock

    def _lock(self, name: str, lock: Lock) -> None:
        """A shipped rule is then in use whether or not its pack is."""
        if name not in self._written and name != leaks.RULE_ID:
            shipped = self._shipped(pack_names(), lock.file)
            if name not in shipped:
                known = [*Config.model_fields, *self._written, *shipped, leaks.RULE_ID]
                hint = nearest(name, known).partition("known:")[0] or "see `cr-job rules list`"
                if name.startswith(RULE_PREFIX):
                    hint = "to lock a standard or a curated comment, write it as a rule in rules/"
                raise UsageError(
                    f"{lock.file}: `locked` names `{name}`, which is no setting, and no rule of "
                    f"this layer, one above it or a pack; {hint}"
                )
            self._written[name] = shipped[name]
        self._locks.setdefault(name, lock)

    def _shipped(self, packs: Iterable[str], file: str) -> dict[str, Rule]:
        language = self._team.config.language
        try:
            return {rule.id.lower(): rule for pack in packs for rule in pack_rules(pack, language)}
        except UsageError as error:
            raise UsageError(f"{file}: {error}") from None

    def result(self) -> RuleSet:
        team = self._team
        rules = self._shipped(team.config.packs, team.levels[-1].file)
        for name, lock in self._locks.items():
            if name not in rules and name in self._shipped(lock.config.packs, lock.file):
                # Its pack was taken out.
                self._refusals.append(Refusal(team.origins["packs"][-1], name, lock.file))
        rules |= self._written
        for name in sorted(self._disabled_by.keys() - rules.keys() - {leaks.RULE_ID}):
            # The policy may disable a rule of a pack that only some projects use.
            level = self._disabled_by[name]
            is_shipped = level.layer.is_policy and name in self._shipped(pack_names(), level.file)
            if not (name.startswith(RULE_PREFIX) or is_shipped):
                log.warning(
                    "%s: `disable_rules` names `%s`, which is no rule in use", level.file, name
                )
        kept = (rule for name, rule in rules.items() if name not in self._disabled_by)
        ordered = sorted(kept, key=lambda rule: bool(rule.pack))
        return RuleSet(tuple(ordered), self._locks, tuple(dict.fromkeys(self._refusals)))


def pack_names() -> list[str]:
    return sorted(folder.name for folder in PACKS_FOLDER.iterdir() if folder.is_dir())


@lru_cache(KEPT_FILES)
def pack_rules(pack: str, language: str) -> Sequence[Rule]:
    if (pack := pack.strip().lower()) not in pack_names():
        raise UsageError(f"`packs` names an unknown pack, `{pack}`; {nearest(pack, pack_names())}")
    return [
        Rule.of(definition, pack=pack)
        for file in sorted((PACKS_FOLDER / pack).rglob("*.yml"))
        for definition in _definitions(file.read_text("utf-8"), file.name, language)
    ]


def _layer_rules(layer: Layer, language: str) -> list[Rule]:
    rules: dict[str, Rule] = {}
    for path, content in layer.files_in("rules").items():
        name = layer.name_of(path)
        for rule in _file_rules(content, name, language):
            if first := rules.get(rule.id.lower()):
                raise UsageError(f"{name}: rule {rule.id}: {first.origin} already has this id")
            rules[rule.id.lower()] = rule.model_copy(update={"origin_url": layer.url_of(path)})
    return list(rules.values())


@lru_cache(KEPT_FILES)
def _file_rules(content: bytes, name: str, language: str) -> Sequence[Rule]:
    return list(parse_rules(decode(content, name), name, language))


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
