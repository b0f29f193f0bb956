"""A refresh: the cursor moves past a page of merge requests only after that page is stored."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

from cr_core.comments.thread import Thread
from cr_core.errors import Error, GitLabError, ModelError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.discussions import Json
from cr_core.knowledge.entry import REMEMBERED, Entry
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.knowledge.writer import Changes, Writer, open_writer
from cr_core.runtime.progress import progress
from cr_core.settings import Settings
from kb_builder.learning import DEFAULT_THREADS
from kb_builder.refresh import gitlab as history
from kb_builder.refresh import reactions
from kb_builder.refresh.cursor import Cursor
from kb_builder.refresh.each_project import EachProject, OutOfTime
from kb_builder.refresh.gitlab import PastMergeRequest
from kb_builder.refresh.remembered import RememberedRules, public_threads, unmerged_since
from kb_builder.refresh.reviews import PastReview
from kb_builder.refresh.threads import ORIGIN, Team, change_entry, thread_entry, threads_of
from kb_builder.store.working import working_store

log = logging.getLogger(__name__)

DEFAULT_HISTORY = timedelta(days=365)
STATE = "refresh"
REACTIONS_STATE = "reactions"  # the last of the older merge requests that was looked at again


@dataclass(frozen=True)
class RefreshOptions:
    since: datetime | None
    reread: bool
    reviewer_accounts: frozenset[str]
    learn_minutes: float = 0  # for all projects together

    @cached_property
    def earliest(self) -> datetime:
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        return self.since or today - DEFAULT_HISTORY


def refresh(
    settings: Settings, projects: Sequence[str], groups: Sequence[str], options: RefreshOptions
) -> None:
    """One project's failure does not keep the others from being refreshed."""
    left = settings.ci.seconds_left()
    deadline = float("inf") if left is None else time.monotonic() + left
    gitlab = GitLab(settings, deadline=None if left is None else deadline)
    paths = {project.lower(): project for project in projects}
    for group in groups:
        active = history.group_projects(gitlab, group, options.earliest)
        log.info("%s: %d projects have merge requests to read", group, len(active))
        paths |= {project.lower(): project for project in active}
    learning_left = 60 * options.learn_minutes if settings.model_url else 0
    with EachProject(len(paths)) as each:
        for index, project in enumerate(paths.values()):
            if index and time.monotonic() >= deadline:
                raise OutOfTime
            # Each project leaves those after it their share of the time for learning.
            share = min(learning_left, deadline - time.monotonic()) / (len(paths) - index)
            with each.project(project):
                spent = _refresh_project(settings, gitlab, project, options, deadline, share)
                learning_left -= spent


def feed(
    settings: Settings, iids: Mapping[str, Sequence[int]], reviewer_accounts: frozenset[str]
) -> None:
    """Reads these merge requests of each project now, and leaves its cursor alone."""
    gitlab, options = GitLab(settings), RefreshOptions(None, False, reviewer_accounts)
    with EachProject(len(iids)) as each:
        for project, own in iids.items():
            with each.project(project):
                _feed_project(settings, gitlab, project, sorted(set(own)), options)


def _feed_project(
    settings: Settings, gitlab: GitLab, project: str, iids: list[int], options: RefreshOptions
) -> None:
    pages = list(history.merged_among(gitlab, project, iids))
    merged = {mr.iid for page in pages for mr in page.merge_requests}
    others, route = set(iids) - merged, f"{project_route(project)}/merge_requests"
    unmerged = {iid: found.json() for iid in others if (found := gitlab.find(f"{route}/{iid}"))}
    missing = others - unmerged.keys()
    if unmerged:
        log.info("%s: not merged, so read only for rules: %s", project, _named(sorted(unmerged)))
    if merged or unmerged:
        with (
            working_store(settings, project) as store,
            open_writer(store, project, rebuild=False) as writer,
        ):
            run = _Run(settings, gitlab, writer, options)
            run.tie_to(pages[0].project_id)
            for page in pages:
                run.store(page.merge_requests, page.token_user)
            run.store_unmerged(unmerged.values())
            if writer.is_rebuild_due and not writer.can_rebuild_wait:
                writer.rebuild()
        run.report()
    if missing:
        raise UsageError(f"{project} has no merge request {_named(sorted(missing))}")


def _named(iids: list[int]) -> str:
    return ", ".join(f"!{iid}" for iid in iids)


def _refresh_project(
    settings: Settings,
    gitlab: GitLab,
    project: str,
    options: RefreshOptions,
    deadline: float,
    learning_seconds: float,
) -> float:
    """Returns the seconds that learning took."""
    stop: Error | None = None
    with working_store(settings, project) as store, open_writer(store, project) as writer:
        run = _Run(settings, gitlab, writer, options)
        try:
            run.read(deadline)
            run.read_late_reactions(deadline)
        except (GitLabError, OutOfTime) as error:
            if not run.has_saved:
                raise
            stop = error  # the pages before it are still indexed and published
        started = time.monotonic()
        if not stop and (seconds := min(learning_seconds, deadline - started)) > 0:
            _learn(store, writer, seconds)
        spent = time.monotonic() - started
    run.report()
    if stop:
        raise stop
    return spent


def _learn(settings: Settings, writer: Writer, seconds: float) -> None:
    """The history matters more than the playbook, so a model that fails does not fail the run."""
    from kb_builder.learning.run import learn  # loads scipy and the model's client

    try:
        learned = learn(settings, writer, DEFAULT_THREADS, seconds)
        if learned.failure:
            raise learned.failure
    except (ModelError, UsageError) as error:
        log.warning("%s: learning stopped, and goes on in the next run: %s", writer.project, error)
    else:
        log.info("%s: %s", writer.project, learned)


class _Run:
    def __init__(
        self, settings: Settings, gitlab: GitLab, writer: Writer, options: RefreshOptions
    ) -> None:
        self._uses_snapshots = uses_snapshots(settings)
        self._gitlab, self._writer, self._options = gitlab, writer, options
        self.changes, self.has_saved = Changes(), False
        self._untrusted: set[str] = set()
        self._read: set[int] = set()
        self._remembered = RememberedRules(gitlab, writer.project, options.reviewer_accounts)

    def tie_to(self, project_id: int) -> None:
        # A snapshot is kept in its project, so it cannot be left behind at a path.
        if not self._uses_snapshots:
            self._writer.tie_to(project_id)

    def read(self, deadline: float) -> None:
        project, (cursor, is_changed) = self._writer.project, self._start()
        with progress(f"{project}: merge requests", 0) as shown:
            asked = datetime.now(UTC)
            pages = history.merged_since(self._gitlab, project, cursor.position)
            for number, page in enumerate(pages):
                if number == 0:  # the project is there, and the cursor has not moved yet
                    self.tie_to(page.project_id)
                    self.store_unmerged(unmerged_since(self._gitlab, project, cursor.position))
                new = [mr for mr in page.merge_requests if cursor.is_new(mr)]
                self.store([mr for mr in new if mr.merged_at >= cursor.since], page.token_user)
                cursor = cursor.after(page.merge_requests, page.is_last, asked)
                if is_changed := is_changed or bool(new):
                    self._writer.set_state(STATE, cursor.model_dump_json())
                    self.has_saved = True
                shown.total = page.total
                shown.advance(len(page.merge_requests))
                if new and not page.is_last and time.monotonic() >= deadline:
                    raise OutOfTime
                asked = datetime.now(UTC)

    def read_late_reactions(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            return
        project, entries = self._writer.project, self._writer.entries(origin=ORIGIN)
        last = int(self._writer.state(REACTIONS_STATE) or 0)
        iids, following = reactions.choose(entries, last)
        unread = [iid for iid in iids if iid not in self._read]
        stored = {entry.id: entry for entry in entries}
        changed = reactions.changed_merge_requests(self._gitlab, project, unread, stored, deadline)
        for page in history.merged_among(self._gitlab, project, sorted(changed, reverse=True)):
            self.store(page.merge_requests, page.token_user)
            self.has_saved = True
            if time.monotonic() >= deadline:
                break
        if following != last and time.monotonic() < deadline:
            self._writer.set_state(REACTIONS_STATE, str(following))

    def report(self) -> None:
        project = self._writer.project
        if self._untrusted:
            log.warning(
                "%s: ignored findings posted by %s; if cr-job posts as one of them, run again with "
                "--reviewer-account NAME --reread",
                project,
                ", ".join(sorted(self._untrusted)),
            )
        read = f"{len(self._read)} merge requests read; entries: {self.changes}"
        print(f"{project}: {read if self._read else 'nothing new'}", flush=True)

    def _start(self) -> tuple[Cursor, bool]:
        """Where to begin, and whether that differs from what is stored."""
        earliest = self._options.earliest
        if (stored := self._writer.state(STATE)) is None:
            return Cursor(since=earliest, position=earliest, has_reviews=True), True
        cursor = Cursor.model_validate_json(stored)
        since = min(cursor.since, self._options.since or cursor.since)
        if not cursor.has_reviews:
            return Cursor(since=since, position=since, has_reviews=True), True
        if self._options.reread or since < cursor.since:
            return Cursor(
                since=since, position=min(earliest, cursor.position), has_reviews=True
            ), True
        return cursor, False

    def store(self, merge_requests: list[PastMergeRequest], token_user: str) -> None:
        if not merge_requests:
            return
        has_member = partial(self._gitlab.is_member, self._writer.project)
        team = Team(has_member, self._options.reviewer_accounts, token_user)
        stored = {id_: e for mr in merge_requests for id_, e in self._stored[mr.iid].items()}
        threads = [
            t for mr in merge_requests for t in threads_of(mr, team, stored, self._untrusted)
        ]
        reviews = [PastReview.of(mr, team, stored) for mr in merge_requests]
        wanted = [thread.wanted_file for thread in threads if thread.wanted_file]
        wanted += (file for review in reviews for file in review.wanted_files)
        files = history.read_files(self._gitlab, self._writer.project, wanted)
        entries = [change_entry(mr, stored) for mr in merge_requests]
        entries += (thread_entry(thread, files) for thread in threads)
        findings = [entry for entry in entries if entry.kind == "finding"]
        entries += (entry for review in reviews for entry in review.entries(findings, files))
        stale = {id_ for mr in merge_requests if mr.is_whole for id_ in self._stored.pop(mr.iid)}
        for entry in entries:
            self._stored[entry.mr][entry.id] = entry
        self._replace(stale, entries)
        for mr in merge_requests:
            self._store_rules(mr.iid, mr.threads, mr.is_whole)
        self._read |= {mr.iid for mr in merge_requests}

    def store_unmerged(self, merge_requests: Iterable[Json]) -> None:
        """Their threads teach nothing until they are merged, but their rules count at once."""
        for mr in merge_requests:
            threads = public_threads(self._gitlab, self._writer.project, mr)
            self._store_rules(mr["iid"], threads, is_whole=True)

    def _store_rules(self, iid: int, threads: Sequence[Thread], is_whole: bool) -> None:
        stored = [entry for entry in self._stored_rules if entry.mr == iid]
        rules = self._remembered.entries(iid, threads, stored)
        if (rules or stored) and self._replace({one.id for one in stored if is_whole}, rules):
            self._read.add(iid)
            self.has_saved = True

    def _replace(self, stale: set[str], entries: list[Entry]) -> bool:
        """Whether that changed anything."""
        changes = self._writer.upsert(entries)
        changes.removed = self._writer.delete(stale - {entry.id for entry in entries})
        for name, count in vars(changes).items():
            vars(self.changes)[name] += count
        return bool(changes.added or changes.updated or changes.removed)

    @cached_property
    def _stored_rules(self) -> list[Entry]:
        return self._writer.entries(origin=REMEMBERED)

    @cached_property
    def _stored(self) -> defaultdict[int | None, dict[str, Entry]]:
        """By merge request, then by id."""
        stored: defaultdict[int | None, dict[str, Entry]] = defaultdict(dict)
        for entry in self._writer.entries(origin=ORIGIN):
            stored[entry.mr][entry.id] = entry
        return stored
