"""The third step: a rule for each group of concerns, and no two rules that say the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from cr_core.knowledge.build.playbook import rule_key
from cr_core.knowledge.entry import Entry, Learning
from cr_core.knowledge.writer import Writer
from cr_core.playbook.rule import MIN_MRS
from kb_builder.learning.grouping import MAY_JOIN_A_RULE, MAYBE_TWINS, SAME_WORDS, Likeness
from kb_builder.learning.questions import Questions

THREADS_SHOWN = 10
MAX_OFFERS = 2  # a concern that was left out of one rule may still start another
MAX_RULE_CHARS = 400
PAIRS_IN_QUESTION = 25
TWINS_COMPARED = 3
# An identifier, a number or an address. A rule may have only those that its threads have.
_NAME = re.compile(r"\w+://\S+|\w*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\d)\w*", re.ASCII)

Pair = tuple[Entry, Entry]  # a rule, and a concern or another rule


class WrittenRule(BaseModel):
    threads: Annotated[list[int], Field(json_schema_extra={"maxItems": THREADS_SHOWN})]
    rule: str | None
    exception: str | None = None
    regex: str | None = None


class Twins(BaseModel):
    same: Annotated[list[int], Field(json_schema_extra={"maxItems": PAIRS_IN_QUESTION})]


def invented_names(text: str, source: str) -> list[str]:
    return [name for name in _NAME.findall(text) if name.lower() not in source.lower()]


class RuleWriter:
    def __init__(self, questions: Questions, writer: Writer, history: Sequence[Entry]) -> None:
        """Threads that are older than `history` stay with their rules, and start no new ones."""
        self._questions, self._writer = questions, writer
        self._threads = {thread.id: thread for thread in writer.entries("thread")}
        self._recent = {thread.id for thread in history}
        self._likeness = Likeness(writer, self._concerns())

    async def write(self, deadline: float) -> None:
        for _ in range(MAX_OFFERS):
            await self._join_rules(deadline)
            loose = [concern for concern in self._concerns() if not concern.rule_id]
            groups = list(filter(self._is_worth_asking, self._likeness.groups(loose)))
            await self._questions.each("writing rules", groups, self._write_rule, deadline)
        await self._join_rules(deadline)
        await self._merge_twins(deadline)

    def _concerns(self) -> list[Entry]:
        stated = (concern for concern in self._writer.entries("concern") if concern.text)
        return [one for one in stated if one.rule_id or one.keys[0] in self._recent]

    def _members(self) -> dict[str, list[Entry]]:
        members = defaultdict(list)
        for concern in self._concerns():
            members[concern.rule_id].append(concern)
        return members

    def _thread(self, concern: Entry) -> Entry:
        return self._threads[concern.keys[0]]

    def _mrs(self, concerns: Iterable[Entry]) -> int:
        return len({self._thread(concern).occasion for concern in concerns})

    async def _join_rules(self, deadline: float) -> None:
        """The model confirms each match, since "use tabs" is very like "use spaces"."""
        members = self._members()
        loose = [concern for concern in members.pop("", []) if not concern.learning.is_compared]
        rules = [rule for rule in self._writer.entries("rule") if rule.rule_id in members]
        if not (loose and rules):
            return
        scores = np.array([self._likeness.to_group(loose, members[r.rule_id]) for r in rules])
        sure: list[Pair] = []
        doubtful: list[Pair] = []
        for concern, column in zip(loose, scores.T, strict=True):
            if column.max() >= MAY_JOIN_A_RULE:
                (sure if column.max() >= SAME_WORDS else doubtful).append(
                    (rules[column.argmax()], concern)
                )
        self._writer.upsert(_joined(concern, rule) for rule, concern in sure)

        def store(pairs: Sequence[Pair], same: Sequence[Pair]) -> None:
            self._writer.upsert(
                _joined(concern, rule)
                if (rule, concern) in same
                else _with(concern, is_compared=True)
                for rule, concern in pairs
            )

        await self._compare("matching concerns", doubtful, store, deadline)

    async def _compare(
        self,
        label: str,
        pairs: Sequence[Pair],
        store: Callable[[Sequence[Pair], Sequence[Pair]], None],
        deadline: float,
    ) -> None:
        """`store` gets each batch, and those of its pairs whose second adds nothing."""

        async def ask(batch: Sequence[Pair]) -> None:
            answer = await self._questions.ask("twins", Twins, pairs=batch)
            store(batch, [pair for n, pair in enumerate(batch, 1) if n in answer.same])

        starts = range(0, len(pairs), PAIRS_IN_QUESTION)
        batches = [pairs[start : start + PAIRS_IN_QUESTION] for start in starts]
        await self._questions.each(label, batches, ask, deadline)

    def _is_worth_asking(self, group: Sequence[Entry]) -> bool:
        untried = sum(concern.learning.offers < MAX_OFFERS for concern in group)
        return self._mrs(group) >= MIN_MRS and 3 * untried >= len(group)

    async def _write_rule(self, group: Sequence[Entry]) -> None:
        by_mr = {self._thread(concern).occasion: concern for concern in reversed(group)}
        shown = [concern for concern in group if concern in by_mr.values()][:THREADS_SHOWN]
        threads = [self._thread(concern) for concern in shown]
        answer = await self._questions.ask("rule", WrittenRule, threads=threads)
        cited = [concern for n, concern in enumerate(shown, 1) if n in answer.threads]
        text, exception = (" ".join((one or "").split()) for one in (answer.rule, answer.exception))
        source = " ".join(f"{one.text} {one.code} {one.path}" for one in threads)
        is_faithful = len(cited) >= MIN_MRS and not invented_names(text, source)
        if not (0 < len(text) <= MAX_RULE_CHARS and is_faithful):
            self._writer.upsert(_with(concern, offers=MAX_OFFERS) for concern in group)
            return
        is_sound = len(exception) <= MAX_RULE_CHARS and not invented_names(exception, source)
        learning = Learning(
            exception=exception if is_sound else "",
            example=cited[0].keys[0],
            proposed_regex=answer.regex or "",
        )
        key = rule_key(*sorted(concern.id for concern in cited))
        rule = Entry(id=f"rule:{key}", kind="rule", rule_id=key, text=text, learning=learning)
        others = (_with(c, offers=c.learning.offers + 1) for c in shown if c not in cited)
        self._writer.upsert([rule, *(_joined(concern, rule) for concern in cited), *others])

    async def _merge_twins(self, deadline: float) -> None:
        """Each new rule is set beside those like it."""
        members = self._members()
        rules = [rule for rule in self._writer.entries("rule") if rule.rule_id in members]
        rules.sort(key=lambda r: (not r.learning.is_compared, -self._mrs(members[r.rule_id])))
        likeness = Likeness(self._writer, rules).between(rules, rules) if rules else np.zeros(0)
        pairs = [
            (rules[earlier], rule)
            for at, rule in enumerate(rules)
            for earlier in np.argsort(-likeness[at, :at], kind="stable")[:TWINS_COMPARED]
            if not rule.learning.is_compared and likeness[at, earlier] >= MAYBE_TWINS
        ]
        twins: dict[str, Entry] = {}

        waiting = Counter(rule.id for _, rule in pairs)

        def store(batch: Sequence[Pair], same: Sequence[Pair]) -> None:
            waiting.subtract(rule.id for _, rule in batch)
            twins.update((twin.rule_id, kept) for kept, twin in reversed(same))

        await self._compare("comparing rules", pairs, store, deadline)
        self._writer.upsert(_with(r, is_compared=True) for r in rules if not waiting[r.id])
        for rule in reversed(rules):  # a twin's own twins have joined it by the time it moves
            if kept := twins.get(rule.rule_id):
                members[kept.rule_id] += members.pop(rule.rule_id)
                self._writer.upsert(_joined(concern, kept) for concern in members[kept.rule_id])
                self._writer.delete([rule.id])


def _joined(concern: Entry, rule: Entry) -> Entry:
    return concern.model_copy(update={"rule_id": rule.rule_id})


def _with(entry: Entry, **fields: Any) -> Entry:
    return entry.model_copy(update={"learning": entry.learning.model_copy(update=fields)})
