"""A project's playbook, put together from its entries when its index is built."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cr_core.hashing import digest
from cr_core.knowledge.entry import PROPOSAL, REMEMBERED, SHIPPED, Entry
from cr_core.knowledge.search.citations import link_to
from cr_core.knowledge.search.playbook import glob_of
from cr_core.playbook.directives import directives, languages_of_comment, languages_of_file
from cr_core.playbook.rule import RULE_PREFIX, Decision, Kind, Occasion, PlaybookRule
from cr_core.text.words import own_words

_SHARED_THREADS = 2  # a rule that has this many of a curated lesson's threads is that lesson
_EXAMPLE_LINES = 4
_LEAST_FILE_TYPE_SHARE = 0.15


def rule_key(*identity: object) -> str:
    return digest(*identity)[:8]


def threads_by_rule(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The threads that each learned rule rests on, latest first."""
    by_id = {entry.id: entry for entry in entries}
    threads = defaultdict(list)
    for concern in by_id.values():
        if concern.kind == "concern" and concern.rule_id and concern.keys[0] in by_id:
            threads[concern.rule_id].append(by_id[concern.keys[0]])
    return {key: sorted(own, key=_recency, reverse=True) for key, own in threads.items()}


def globs_of(threads: Sequence[Entry]) -> tuple[str, ...]:
    """The types of file on which a rule was asked for, less stray ones."""
    counts = Counter(glob_of(thread.path) for thread in threads).most_common()
    least = min(_LEAST_FILE_TYPE_SHARE * len(threads), counts[0][1]) if counts else 0
    return tuple(glob for glob, count in counts if count >= least)


def assemble(entries: Sequence[Entry]) -> list[PlaybookRule]:
    threads = threads_by_rule(entries)
    comments, decisions = defaultdict(list), defaultdict(list)
    for entry in entries:
        if entry.kind == "finding":
            comments[entry.rule_id.removeprefix(RULE_PREFIX)].append(entry)
        elif entry.kind == "curation":
            decisions[entry.rule_id or _heir(entry, threads)].append(entry)
    for own in comments.values():  # an MR counts as dismissed if any of its comments was
        own.sort(key=lambda comment: comment.outcome != "dismissed")
    rules = [rule for entry in entries for rule in _rules_of(entry, threads)]
    added = {rule.id for rule in rules if rule.kind == "added"}
    return [
        rule.model_copy(
            update={
                "comments": _once_an_mr(comments[rule.id]),
                "decisions": tuple(map(_decision, sorted(decisions[rule.id], key=_recency))),
                "replaces": tuple(
                    id_ for one in decisions[rule.id] if not one.rule_id for id_ in one.keys
                ),
            }
        )
        for rule in rules
        if not (rule.kind == "proposed" and rule.id in added)
    ]


def _rules_of(entry: Entry, threads: dict[str, list[Entry]]) -> Iterator[PlaybookRule]:
    own = {"entry_id": entry.id, "sources": (_occasion(entry),)}
    if entry.kind == "rule":
        yield _stated_rule(entry, threads.get(entry.rule_id, []))
    elif entry.kind == "seed" and entry.origin != SHIPPED:
        languages = languages_of_comment(entry.language, entry.origin)
        fields = entry.model_dump(include={"text", "code", "fix", "severity"})
        yield PlaybookRule(id=rule_key(entry.id), kind="seed", languages=languages, **own | fields)
    elif entry.kind == "standard":
        names = [entry.origin.rpartition("/")[2], *entry.title.split(" > ")]
        for one in directives(entry.text, names):
            key = rule_key(entry.origin, one.text)
            fields = {
                "text": one.text,
                "languages": one.languages or languages_of_file(entry.origin),
            }
            yield PlaybookRule(id=key, kind="standard", **own | fields)


def _stated_rule(entry: Entry, threads: Sequence[Entry]) -> PlaybookRule:
    """One that the model has learned, or that a person has added."""
    details = entry.learning
    example = next((thread for thread in threads if thread.id == details.example), None)
    example = example or next(iter(threads), None)
    added = Occasion(title="added", time=entry.known_since)
    added = _occasion(entry) if entry.origin == REMEMBERED else added
    kind: Kind = "proposed" if entry.category == PROPOSAL else "added"
    return PlaybookRule(
        id=entry.rule_id,
        kind=kind if entry.origin else "learned",
        entry_id=entry.id,
        text=entry.text,
        paths=details.paths if entry.origin else globs_of(threads),
        languages=tuple(entry.language.split()),
        code="\n".join(example.code.split("\n")[-_EXAMPLE_LINES:]) if example else "",
        comment=own_words(example.text)[:400] if example else "",
        sources=(added,) if entry.origin else _once_an_mr(threads),
        **details.model_dump(include={"exception", "regex", "replayed", "unasked", "is_ignored"}),
    )


def _heir(decision: Entry, threads: dict[str, list[Entry]]) -> str:
    """The learned rule that takes over a decision on a lesson."""
    keys = set(decision.keys)
    shared = {key: sum(thread.id in keys for thread in own) for key, own in threads.items()}
    best = max(shared, key=shared.__getitem__, default="")
    return best if best and shared[best] >= min(_SHARED_THREADS, len(keys)) else ""


def _decision(entry: Entry) -> Decision:
    return Decision(
        action=entry.category, text=entry.text, time=entry.known_since, entry_id=entry.id
    )


def _once_an_mr(entries: Iterable[Entry]) -> tuple[Occasion, ...]:
    firsts: dict[object, Occasion] = {}
    for entry in entries:
        firsts.setdefault(entry.occasion, _occasion(entry))
    return tuple(firsts.values())


def _occasion(entry: Entry) -> Occasion:
    link = link_to(entry)
    return Occasion(title=link.title, url=link.url, time=entry.known_since, outcome=entry.outcome)


def _recency(thread: Entry) -> tuple[int, int]:
    return thread.known_since, thread.mr or 0
