"""The last step: trying each rule on the team's past code, where nobody asked for it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import regex
from pydantic import BaseModel, Field

from cr_core.knowledge.build.playbook import globs_of, threads_by_rule
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.search.playbook import glob_of
from cr_core.knowledge.writer import Writer
from cr_core.playbook.rule import MIN_MRS
from kb_builder.learning.questions import Questions, last_lines

PLACES, NEWEST_PLACES = 20, 8  # the rest are those most like the rule's own
_IGNORED_SHARE = 0.6  # of the newest places
_AGREEMENT = 0.8  # of a regex: with the rule's own threads, and with the model on other code
_MAX_REGEX_CHARS, _REGEX_SECONDS = 200, 0.05
_COSTLY_REPEAT = regex.compile(r"\{\d{3}|\}\)*\{")  # compiling writes counted repeats out


class Replay(BaseModel):
    breaks: Annotated[list[int], Field(json_schema_extra={"maxItems": PLACES})]


def _untried(writer: Writer, threads: dict[str, list[Entry]]) -> list[Entry]:
    """New rules, and those that have been asked for twice as often as when they were tried."""
    mrs = {key: len({thread.occasion for thread in own}) for key, own in threads.items()}
    rules = (rule for rule in writer.entries("rule") if rule.rule_id in mrs)
    due = [r for r in rules if mrs[r.rule_id] >= max(MIN_MRS, 2 * r.learning.mrs_at_replay)]
    return sorted(due, key=lambda rule: -mrs[rule.rule_id])


async def replay(
    questions: Questions, writer: Writer, history: Sequence[Entry], deadline: float
) -> None:
    threads = threads_by_rule(writer.entries())

    async def measure(rule: Entry) -> None:
        own, details = threads[rule.rule_id], rule.learning
        asked, globs = {thread.occasion for thread in own}, globs_of(own)
        others = [
            thread
            for thread in history
            if thread.code.strip()
            and thread.occasion not in asked
            and glob_of(thread.path) in globs
        ]
        matched = _matched(details.proposed_regex, [*own, *others])
        if sum(thread.id in matched for thread in own) < _AGREEMENT * len(own):
            matched = set()
        newest = _one_for_each_mr(others)[:NEWEST_PLACES]
        likeliest = _one_for_each_mr([*newest, *_likeliest_first(writer, own, others, matched)])
        places, fired = sorted(likeliest[:PLACES], key=lambda thread: thread.id), set()
        if places:
            answer = await questions.ask("replay", Replay, rule=rule, places=places)
            fired = {place.id for n, place in enumerate(places, 1) if n in answer.breaks}
        hit = {place.id for place in places} & matched
        agrees = bool(matched) and len(hit & fired) >= _AGREEMENT * len(hit | fired)
        record = {
            "replayed": len(places),
            "unasked": len(fired),
            "is_ignored": sum(one.id in fired for one in newest) >= _IGNORED_SHARE * NEWEST_PLACES,
            "mrs_at_replay": len(asked),
            "regex": details.proposed_regex if agrees else "",
        }
        writer.upsert([rule.model_copy(update={"learning": details.model_copy(update=record)})])

    await questions.each("replaying rules", _untried(writer, threads), measure, deadline)


def _likeliest_first(
    writer: Writer, own: Sequence[Entry], others: Sequence[Entry], matched: set[str]
) -> list[Entry]:
    """By whether the regex matches, then by how like the code of the rule's threads it is."""
    if not others:
        return []
    ours, theirs = (writer.vectors(side)[:, 1].astype(np.float32) for side in (own, others))
    scores = (theirs @ ours.T).max(axis=1) + [thread.id in matched for thread in others]
    return [others[at] for at in np.argsort(-scores, kind="stable")]


def _one_for_each_mr(threads: Sequence[Entry]) -> list[Entry]:
    firsts: dict[object, Entry] = {}
    for thread in threads:
        firsts.setdefault(thread.occasion, thread)
    return list(firsts.values())


def _matched(expression: str, threads: Sequence[Entry]) -> set[str]:
    """Those whose commented line it matches; none if it is invalid, or could be slow."""
    if not 0 < len(expression) <= _MAX_REGEX_CHARS or _COSTLY_REPEAT.search(expression):
        return set()
    try:
        search = regex.compile(expression).search
        lines = {thread.id: "".join(last_lines(thread, 1)) for thread in threads}
        return {id_ for id_, line in lines.items() if search(line, timeout=_REGEX_SECONDS)}
    except (regex.error, TimeoutError):
        return set()
