"""The playbook as a person reads and curates it. A decision is an entry, so rebuilds keep it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from cr_core.errors import UsageError
from cr_core.knowledge.build.playbook import rule_key
from cr_core.knowledge.entry import Entry, Learning
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.search.lessons import Lessons
from cr_core.knowledge.search.playbook import lesson_rule, read_playbook
from cr_core.knowledge.writer import Writer
from cr_core.playbook.rule import RULE_PREFIX, PlaybookRule
from cr_core.settings import Settings

Action = Literal["pin", "mute", "edit"]
ADDED = "lessons add"  # the origin of a rule that a person typed


def list_rules(settings: Settings, project: str) -> list[PlaybookRule]:
    """In every state, without the shared ones."""

    def read(scopes: list[Lessons]) -> list[PlaybookRule]:
        own = (scope for scope in scopes if scope.index.project == project)
        return [rule for scope in own for rule in read_playbook(scope, with_faded=True)]

    with open_knowledge(settings, project) as knowledge:
        return knowledge.consistently(read)


def is_in_force_lesson(rule: PlaybookRule) -> bool:
    """Seeds and standards are rules too, but people read those in their own files."""
    return rule.state == "active" and rule.kind in ("learned", "lesson", "added", "proposed")


def awaits_acceptance(rule: PlaybookRule) -> bool:
    return rule.kind == "proposed" and rule.state == "proposal"


def find_rule(settings: Settings, project: str, id_: str) -> PlaybookRule:
    """Any thread's lesson can be named, though only the most asked for are listed."""
    id_ = id_.strip().lower().removeprefix(RULE_PREFIX)

    def read(scopes: list[Lessons]) -> list[PlaybookRule]:
        found = []
        for scope in (scope for scope in scopes if scope.index.project == project):
            found += [rule for rule in read_playbook(scope, with_faded=True) if rule.id == id_]
            found += [lesson_rule(scope, position, "proposal") for position in scope.with_id(id_)]
        return found

    with open_knowledge(settings, project) as knowledge:
        if not (found := knowledge.consistently(read)):
            raise UsageError(
                f"{project} has no lesson `{id_}`; `kb-builder lessons --all` lists them"
            )
    return found[0]


def add(writer: Writer, text: str, paths: Sequence[str], languages: Sequence[str]) -> str:
    """Returns the new rule's id."""
    key = rule_key(text)
    rule = Entry(
        id=f"rule:{key}",
        kind="rule",
        rule_id=key,
        text=text,
        origin=ADDED,
        language=" ".join(languages),
        created_at=datetime.now(UTC),
        learning=Learning(paths=tuple(paths)),
    )
    writer.upsert([rule])
    return key


def decide(writer: Writer, rule: PlaybookRule, action: Action, text: str = "") -> None:
    """A decision lasts while what it is about does: the rule, or one of a lesson's threads."""
    is_lesson = rule.kind == "lesson"
    decision = Entry(
        id=f"{action}:{rule.id}",
        kind="curation",
        category=action,
        text=text,
        rule_id="" if is_lesson else rule.id,
        keys=rule.replaces if is_lesson else (rule.entry_id,),
        created_at=datetime.now(UTC),
    )
    writer.upsert([decision])
    replaced = ("edit",) if action == "edit" else ("pin", "mute")
    earlier = (one for one in _decisions(writer, rule) if one.category in replaced)
    writer.delete(one.id for one in earlier if one.id != decision.id)


def reset(writer: Writer, rule: PlaybookRule) -> int:
    return writer.delete(one.id for one in _decisions(writer, rule))


def _decisions(writer: Writer, rule: PlaybookRule) -> list[Entry]:
    ids = {decision.entry_id for decision in rule.decisions}
    return [
        one
        for one in writer.entries("curation")
        if one.id in ids or (rule.kind == "lesson" and rule.entry_id in one.keys)
    ]
