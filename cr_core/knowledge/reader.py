"""What a review asks of the knowledge base: its project's entries, its groups' and the shared."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice, zip_longest
from typing import TypeVar

import numpy as np

from cr_core.comments.markers import FindingMarker
from cr_core.errors import KnowledgeError, UsageError
from cr_core.git.diff import FileDiff
from cr_core.knowledge.embedding.embedder import Embedder, load_embedder
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.hits import Facts, Hit, Link, Precedent
from cr_core.knowledge.opener import Opener, OpenIndex
from cr_core.knowledge.search.citations import cite
from cr_core.knowledge.search.lessons import Lessons
from cr_core.knowledge.search.playbook import read_playbook
from cr_core.knowledge.search.precedents import find_precedents
from cr_core.knowledge.search.query import Query
from cr_core.knowledge.search.ranking import Found, Ranker
from cr_core.knowledge.shared_snapshots import open_homes
from cr_core.knowledge.sharing import group_of, group_scopes, is_for_many
from cr_core.knowledge.store.backends import FORMAT, Folder, open_store
from cr_core.knowledge.store.index import IncompleteIndex
from cr_core.knowledge.store.layout import WINDOW_TOKENS, Head, check_model, check_project_id
from cr_core.knowledge.store.place import store_folder
from cr_core.knowledge.writer import readable_default_store, start_store
from cr_core.playbook.rule import PlaybookRule
from cr_core.settings import Settings

__all__ = ["Facts", "Hit", "Knowledge", "Link", "Precedent", "open_knowledge", "start_store"]

log = logging.getLogger(__name__)

_WINDOWS_PER_SEARCH, _MIN_WINDOWS, _MAX_WINDOWS = 32, 2, 16
_ATTEMPTS = 5
_HITS_BEFORE_CHANGE = 5
_Result = TypeVar("_Result")


class Knowledge:
    """Not thread-safe."""

    def __init__(
        self, settings: Settings, indexes: dict[str, OpenIndex], known_at: int | None
    ) -> None:
        self._settings, self._indexes, self._known_at = settings, indexes, known_at
        self._heads = self._read_heads()
        self._scopes: list[Lessons] | None = None

    def _read_heads(self) -> dict[str, Head]:
        heads = {name: index.head() for name, index in self._indexes.items()}
        return {name: head for name, head in heads.items() if head}

    def consistently(self, read: Callable[[list[Lessons]], _Result]) -> _Result:
        """Call `read`, and call it again if an index was rebuilt in the meantime."""
        for _ in range(_ATTEMPTS):
            try:
                if self._scopes is None:
                    self._scopes = [
                        self._indexes[name].lessons(head, self._known_at)
                        for name, head in self._heads.items()
                    ]
                result = read(self._scopes)
            except IncompleteIndex:
                if (heads := self._read_heads()) == self._heads:
                    raise
            else:
                if (heads := self._read_heads()) == self._heads:
                    return result
            self._heads, self._scopes = heads, None
        raise KnowledgeError("the knowledge base was rebuilt again and again while it was read")

    def _embedder(self, scopes: list[Lessons]) -> Embedder:
        embedder = load_embedder(self._settings)
        for scope in scopes:
            check_model(scope.index.head.model, embedder.card, scope.index.project)
        return embedder

    def search(self, queries: Sequence[Sequence[FileDiff]], limit: int) -> list[list[Hit]]:
        """For each diff, the relevant entries, best first."""
        parsed = [Query(files) for files in queries]
        return self.consistently(
            lambda scopes: self._search([one for one in scopes if one.index.size], parsed, limit)
        )

    def _search(self, scopes: list[Lessons], queries: list[Query], limit: int) -> list[list[Hit]]:
        if not (scopes and queries and limit > 0):
            return [[] for _ in queries]
        each = min(max(_WINDOWS_PER_SEARCH // len(queries), _MIN_WINDOWS), _MAX_WINDOWS)
        windows = [query.windows(each) for query in queries]
        embed = self._embedder(scopes).embed
        with ThreadPoolExecutor(1) as pool:
            embedding = pool.submit(embed, list(chain(*windows)), WINDOW_TOKENS)
            rankers = [Ranker(scope, queries) for scope in scopes]
        vectors = np.split(embedding.result(), np.cumsum([len(own) for own in windows])[:-1])
        by_scope = [ranker.rank(vectors, limit) for ranker in rankers]
        chosen = [
            _fuse(found)[:limit] if query.changed else []
            for query, found in zip(queries, zip(*by_scope, strict=True), strict=True)
        ]
        hits = [
            cite(scope, {at for picks in chosen for owner, at in picks if owner == number})
            for number, scope in enumerate(scopes)
        ]
        return [_ranked([hits[owner][at] for owner, at in picks]) for picks in chosen]

    def top_lessons(self, limit: int) -> list[Hit]:
        """The team's standing concerns, whatever the diff: pinned ones first."""

        def read(scopes: list[Lessons]) -> list[Hit]:
            tops = [(scope, list(islice(scope.top(), limit))) for scope in scopes]
            hits = [
                (at not in scope.pinned, hit)
                for scope, top in tops
                for at, hit in cite(scope, top).items()
            ]
            return _ranked([hit for _, hit in sorted(hits, key=lambda pair: pair[0])][:limit])

        return self.consistently(read)

    def playbook(self, with_faded: bool = False) -> list[PlaybookRule]:
        """The project's rules in every state, then the shared ones."""
        return self.consistently(
            lambda scopes: [rule for scope in scopes for rule in read_playbook(scope, with_faded)]
        )

    def precedents(self, findings: Sequence[FindingMarker]) -> list[Precedent]:
        def read(scopes: list[Lessons]) -> list[Precedent]:
            scopes = [scope for scope in scopes if scope.index.head.counts.get("finding")]
            if not scopes:
                return [Precedent(None, []) for _ in findings]
            return find_precedents([one.index for one in scopes], findings, self._embedder(scopes))

        return self.consistently(read)

    def facts(self) -> Facts:
        """Of the store as it is now, whatever `known_at`."""
        heads = list(self._heads.values())
        own = [head for name, head in self._heads.items() if not is_for_many(name)]
        shared = (Counter(head.counts) for name, head in self._heads.items() if is_for_many(name))
        return Facts(
            format=FORMAT,
            embedding_model=heads[0].model.name if heads else None,
            counts=own[0].counts if own else {},
            shared_counts=dict(sum(shared, Counter())),
            group_totals={
                group: sum(head.counts.values())
                for name, head in self._heads.items()
                if (group := group_of(name))
            },
            objections=sum(head.objections for head in own),
            written_at=max((head.written_at for head in heads), default=None),
        )


def _fuse(scopes: Sequence[Found]) -> list[tuple[int, int]]:
    """Scope and position. The lists take turns, so that no kind can crowd out another."""
    lists = []
    for same_kind in zip(*scopes, strict=True):
        merged = [(score, owner, at) for owner, own in enumerate(same_kind) for score, at in own]
        lists.append([pick[1:] for pick in sorted(merged, key=lambda pick: -pick[0])])
    *main, changes = lists
    picks = [pick for turn in zip_longest(*main) for pick in turn if pick]
    return picks[:_HITS_BEFORE_CHANGE] + changes + picks[_HITS_BEFORE_CHANGE:]


def _ranked(hits: list[Hit]) -> list[Hit]:
    """A text that both the project and the shared entries have is shown once."""
    distinct: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        distinct.setdefault((hit.text, hit.code), hit)
    return [replace(hit, score=round(1 / rank, 4)) for rank, hit in enumerate(distinct.values(), 1)]


@contextmanager
def open_knowledge(
    settings: Settings,
    project: str,
    known_at: str | None = None,
    tries_snapshot: bool = False,
    project_id: int | None = None,
    opener: Opener | None = None,
) -> Iterator[Knowledge]:
    """`known_at` is an ISO 8601 time; what became known then or later is hidden.

    `tries_snapshot` uses the project's snapshot if there are credentials, and nothing else is set.
    """
    moment = _seconds(known_at) if known_at else None
    opener = opener or Opener()
    with ExitStack() as stack:
        of_homes: dict[str, OpenIndex] = {}
        if not settings.kb:
            settings, of_homes = _without_kb(settings, project, tries_snapshot, opener, stack)
        scopes = [*dict.fromkeys((project, *group_scopes(project), SHARED))]
        indexes = stack.enter_context(opener.indexes(settings, scopes))
        if project_id and (own := indexes.get(project)) and (head := own.head()):
            check_project_id(head.project_id, project_id, project)
        ordered = sorted((indexes | of_homes).items(), key=lambda item: item[0] == SHARED)
        yield Knowledge(settings, dict(ordered), moment)


def _without_kb(
    settings: Settings, project: str, tries_snapshot: bool, opener: Opener, stack: ExitStack
) -> tuple[Settings, dict[str, OpenIndex]]:
    """Settings that name the project's snapshot, or else the default store; and what is shared."""
    may_try = tries_snapshot and settings.kb_snapshots is None and settings.gitlab_token
    of_homes: dict[str, OpenIndex] = {}
    if settings.kb_snapshots or (
        may_try and settings.server_url and not _is_in_default_store(settings, project)
    ):
        try:
            folder = stack.enter_context(opener.snapshot(settings, project))
            of_homes = open_homes(settings, project, opener, stack)
            if folder:
                return settings.model_copy(update={"kb": str(folder)}), of_homes
            log.info(
                "%s has no snapshot that the token can see, so no knowledge of its own", project
            )
        except (KnowledgeError, UsageError) as error:
            if settings.kb_snapshots:
                raise
            log.warning("reviewing without the team's knowledge: %s", error)
    return readable_default_store(settings, stack), of_homes


def _is_in_default_store(settings: Settings, project: str) -> bool:
    if not Folder(store_folder(settings)).exists():
        return False
    with open_store(settings) as store, store.reading(project) as database:
        return database is not None


def _seconds(time: str) -> int:
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        raise UsageError(f"`{time}` is not a time such as 2025-03-01T12:00:00Z") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
