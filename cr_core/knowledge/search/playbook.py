"""One index's playbook as of its moment, with reviewers' own comments where nothing is learned."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

import numpy as np

from cr_core.knowledge.search.citations import link_to
from cr_core.knowledge.search.lessons import Lessons, lesson_id
from cr_core.playbook.rule import Decision, Occasion, PlaybookRule, State
from cr_core.text.words import content_words, own_words

MOST_LESSONS = 40  # of each state
_MOST_THREADS_KEPT = 20  # with a decision on a lesson
_EXAMPLE_LINES = 3
_LEAST_WORDS, _LEAST_CONTENT_WORDS = 3, 2
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+")


def read_playbook(lessons: Lessons, with_faded: bool) -> list[PlaybookRule]:
    """What people wrote down or pinned comes first, then the rest by weight."""
    index, columns = lessons.index, lessons.index.columns
    _, firsts = np.unique(columns["mr"][lessons.threads], return_index=True)
    mr_times = np.sort(columns["time"][lessons.threads][firsts]).tolist()
    rules = [known for rule in index.playbook() if (known := rule.as_of(index.known_at, mr_times))]
    replaced = {thread for rule in rules for thread in rule.replaces}
    states: dict[int, State] = dict.fromkeys([*lessons.pinned, *lessons.wording], "active")
    if not any(rule.kind == "learned" and rule.state == "active" for rule in rules):
        states |= dict.fromkeys(_standing_alone(lessons, lessons.top()), "active")
        faded = lessons.top(faded=True) if with_faded else iter(())
        states |= dict.fromkeys(_standing_alone(lessons, faded), "faded")
    states |= dict.fromkeys(lessons.muted, "muted")
    stand_ins = (lesson_rule(lessons, position, state) for position, state in states.items())
    rules += (rule for rule in stand_ins if rule.entry_id not in replaced)
    return sorted(rules, key=_rank)


def _rank(rule: PlaybookRule) -> tuple[bool, bool, float]:
    """Lessons are in order already."""
    return not rule.has("pin"), not rule.is_written, 0 if rule.kind == "lesson" else -rule.weight


def lesson_rule(lessons: Lessons, position: int, state: State) -> PlaybookRule:
    occasions = lessons.occasions(position)
    entries = lessons.index.entries([position, *occasions])
    thread, cited = entries[position], [entries[at] for at in occasions]
    groups = {"pin": lessons.pinned, "mute": lessons.muted, "edit": list(lessons.wording)}
    return PlaybookRule(
        id=lesson_id(thread.id),
        kind="lesson",
        entry_id=thread.id,
        text=lessons.wording.get(position, thread.text),
        paths=tuple(sorted({glob_of(one.path) for one in (thread, *cited) if one.path})),
        code="\n".join(thread.code.split("\n")[-_EXAMPLE_LINES:]),
        fix=thread.fix,
        sources=tuple(Occasion(**link_to(one)._asdict()) for one in cited),
        decisions=tuple(Decision(action=name) for name, at in groups.items() if position in at),
        replaces=tuple(dict.fromkeys(one.id for one in (thread, *cited[:_MOST_THREADS_KEPT]))),
        state=state,
        weight=len(occasions),
    )


def glob_of(path: str) -> str:
    """The files of the same type, or of the same name if it has no suffix."""
    file = PurePosixPath(path)
    return f"*{file.suffix}" if file.suffix else file.name


def _standing_alone(lessons: Lessons, positions: Iterator[int]) -> list[int]:
    """Less comments such as "needs update", which say nothing away from their line."""
    top = list(islice(positions, 2 * MOST_LESSONS))
    entries = lessons.index.entries(top)

    def says_something(position: int) -> bool:
        text = own_words(lessons.wording.get(position, entries[position].text))
        has_words = len(_WORD.findall(text)) >= _LEAST_WORDS
        return has_words and len(content_words(text)) >= _LEAST_CONTENT_WORDS

    return list(filter(says_something, top))[:MOST_LESSONS]
