"""What became of the bot's earlier findings that were like a new one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cr_core.comments.dismissal import has_become_serious, is_same_code
from cr_core.comments.markers import FindingMarker
from cr_core.knowledge.embedding.embedder import Embedder
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.hits import Hit, Precedent
from cr_core.knowledge.search.citations import link_to
from cr_core.knowledge.sharing import is_for_many
from cr_core.knowledge.store.index import Index
from cr_core.knowledge.store.layout import WINDOW_TOKENS, Pool, file_type
from cr_core.text.words import code_terms, prose_terms

_CANDIDATES, _COMPARED, _MAX_ACCEPTED = 30, 8, 3
_SAME_POINT = 0.45
_SAME_CODE, _RELATED_CODE = 0.6, 0.2


class _Earlier(NamedTuple):
    entry: Entry
    closeness: float  # of its code to the new finding's
    is_same_file: bool


def find_precedents(
    indexes: Sequence[Index], findings: Sequence[FindingMarker], embedder: Embedder
) -> list[Precedent]:
    quotes = embedder.embed([" ".join(one.quote.split()) for one in findings], WINDOW_TOKENS)
    candidates: list[list[tuple[Entry, bool]]] = [[] for _ in findings]
    for index in indexes:
        nearest = index.nearest(Pool.FINDING, quotes, _CANDIDATES)
        entries = index.entries(at for near in nearest for at in near)
        for found, near in zip(candidates, nearest, strict=True):
            found += [
                (entries[at], not is_for_many(index.project)) for at in sorted(near, reverse=True)
            ]
    return [
        _precedent(finding, _same_point(finding, _on_like_code(finding, found), embedder))
        for finding, found in zip(findings, candidates, strict=True)
    ]


def _on_like_code(finding: FindingMarker, entries: list[tuple[Entry, bool]]) -> list[_Earlier]:
    """The closest few, still latest first. Each entry comes with whether it is the project's."""
    quote, kind = _code(finding.quote), file_type(finding.file)
    earlier = [
        _Earlier(entry, _overlap(quote, _code(entry.code)), is_own and entry.path == finding.file)
        for entry, is_own in entries
        if not entry.path or file_type(entry.path) == kind
    ]
    closest = sorted(earlier, key=lambda one: (-one.closeness, not one.is_same_file))[:_COMPARED]
    return [one for one in earlier if one in closest and one.closeness >= _RELATED_CODE]


def _same_point(
    finding: FindingMarker, earlier: list[_Earlier], embedder: Embedder
) -> list[_Earlier]:
    if not earlier:
        return []
    vectors = embedder.embed([finding.message, *(one.entry.text for one in earlier)])

    def is_same(entry: Entry, likeness: float) -> bool:
        if finding.rule_id and entry.rule_id:
            return finding.rule_id == entry.rule_id
        overlap = _overlap(prose_terms(finding.message), prose_terms(entry.text))
        return (likeness + overlap) / 2 >= _SAME_POINT

    likenesses = embedder.card.likeness(vectors[1:] @ vectors[0])
    return [one for one, like in zip(earlier, likenesses, strict=True) if is_same(one.entry, like)]


def _precedent(finding: FindingMarker, earlier: list[_Earlier]) -> Precedent:
    """Only the latest outcome on the same code can be a dismissal that counts."""
    on_same_code = [one for one in earlier if one.closeness >= _SAME_CODE]
    covering = [
        one
        for one in on_same_code
        if one.is_same_file
        and not one.entry.is_withdrawn  # the code that refuted it may be gone
        and is_same_code(one.entry.code, finding.quote)
        and not has_become_serious(one.entry.severity, finding.severity)
    ]
    acted = [one for one in earlier if one.entry.outcome == "acted"][:_MAX_ACCEPTED]
    accepted = [_hit(one, _with_explanation(one.entry), "led to a change") for one in acted]
    dismissed = _latest_dismissal(covering)
    return Precedent(dismissed, accepted, None if dismissed else _latest_dismissal(on_same_code))


def _with_explanation(entry: Entry) -> str:
    return f"{entry.text} A reviewer said: {entry.reason}" if entry.reason else entry.text


def _latest_dismissal(earlier: list[_Earlier]) -> Hit | None:
    if not earlier or (latest := earlier[0]).entry.outcome != "dismissed":
        return None
    return _hit(latest, latest.entry.reason or "no reason was given", "dismissed")


def _hit(earlier: _Earlier, text: str, outcome: str) -> Hit:
    entry, link = earlier.entry, link_to(earlier.entry)
    note = f"{outcome} in {link.title}"
    return Hit("thread", text, entry.code, note, [link], earlier.closeness, entry.id)


def _code(text: str) -> set[str]:
    return {term for line in text.split("\n") if line.strip() for term in code_terms(line)}


def _overlap(left: Iterable[str], right: Iterable[str]) -> float:
    ours, theirs = set(left), set(right)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
