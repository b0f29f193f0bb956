"""Entries as hits, each with what it is based on."""

from collections.abc import Iterable

from cr_core.knowledge.entry import SHIPPED, Entry
from cr_core.knowledge.hits import Hit, Link
from cr_core.knowledge.search.lessons import Lessons
from cr_core.knowledge.store.layout import Pool
from cr_core.playbook.rule import MIN_MRS

_MAX_SOURCES = 3
_THREAD_LINES = 3
_OUTCOMES = {"none": "", "acted": ", led to a change", "dismissed": ", disputed"}


def link_to(entry: Entry) -> Link:
    if entry.mr is not None:
        title = f"!{entry.mr}"
    elif entry.kind == "seed":
        title = entry.id if entry.origin in ("", SHIPPED) else f"{entry.origin}: {entry.id}"
    else:
        title = ": ".join(filter(None, (entry.origin, entry.title))) or entry.id
    return Link(title, entry.url or None)


def cite(lessons: Lessons, positions: Iterable[int]) -> dict[int, Hit]:
    threads = lessons.index.members(Pool.THREAD)
    occasions = {at: lessons.occasions(at) if threads[at] else [at] for at in positions}
    cited = (at for others in occasions.values() for at in others[:_MAX_SOURCES])
    entries = lessons.index.entries([*occasions, *cited])
    hits = {}
    for position, others in occasions.items():
        entry = entries[position]
        kind: str = entry.kind
        sources, code, note = [link_to(entry)], entry.code, entry.title
        if threads[position]:
            code = "\n".join(code.split("\n")[-_THREAD_LINES:])
            note = f"raised in {sources[0].title}{_OUTCOMES[entry.outcome]}"
            if len(others) >= MIN_MRS or position in (*lessons.pinned, *lessons.wording):
                kind, sources = "lesson", [link_to(entries[at]) for at in others[:_MAX_SOURCES]]
                mrs = f"{len(others)} MRs" if len(others) > 1 else f"{len(others)} MR"
                note = f"raised in {mrs}, last in {sources[0].title}"
        elif kind == "change":
            note = f"merged in {sources[0].title}"
        text = lessons.wording.get(position, entry.text)
        hits[position] = Hit(kind, text, code, note, sources, id=entry.id, fix=entry.fix)
    return hits
