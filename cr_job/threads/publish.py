"""Carrying a plan out. A write that fails may still have been saved, so it is looked for first."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from cr_core.errors import GitLabError, UsageError
from cr_core.git.diff import FileDiff
from cr_core.gitlab.client import ATTEMPTS, TOKEN_HELP, back_off
from cr_job.domain.review import Finding, Review
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.threads import comments
from cr_job.threads.discussion import Board, Thread
from cr_job.threads.reconcile import Plan

log = logging.getLogger(__name__)

_INVALID = (400, 422)


@dataclass
class Published:
    offered: set[str] = field(default_factory=set)
    closed: set[str] = field(default_factory=set)
    reopened: set[str] = field(default_factory=set)
    failure: str = ""


def publish_threads(
    mr: MergeRequest, board: Board, plan: Plan, review: Review, files: Sequence[FileDiff]
) -> Published:
    """Adds the new threads to `board`. Stops at the first failure, for the summary to name."""
    result, by_path = Published(), {file.path: file for file in files}
    try:
        for finding in plan.create:
            if thread := _create_thread(mr, finding, by_path[finding.file], review):
                board.threads.append(thread)
            result.offered.add(finding.fingerprint)
        for thread in plan.reopen:
            with _unless_gone():
                mr.set_resolved(thread, False)
            result.reopened.add(thread.id)
        for thread in plan.resolve:
            result.closed.add(thread.id)  # beforehand, as a failed write may have been saved
            with _unless_gone():
                mr.set_resolved(thread, True)
        for thread in plan.delete:
            with _unless_gone():
                mr.delete_note(thread)
    except GitLabError as error:
        result.failure = str(error)
    return result


def publish_summary(mr: MergeRequest, board: Board, body: str) -> None:
    if board.summaries:
        if board.summaries[0].body.split() != body.split():
            mr.edit_note(board.summaries[0], body)
        return
    try:
        _post_once(partial(mr.create_note, body), lambda: next(iter(mr.board().summaries), None))
    except GitLabError as error:
        if error.status == 403:
            raise UsageError(f"{error}. {TOKEN_HELP}") from error
        raise


def _create_thread(
    mr: MergeRequest, finding: Finding, file: FileDiff, review: Review
) -> Thread | None:
    """None if GitLab has no place for it; the summary lists it all the same."""
    if (line := comments.anchor(finding, file)) is None:
        return None
    body = comments.comment(finding, line, review)

    def saved() -> Thread | None:
        return next((t for t, marker in mr.board().own if marker == finding.marker()), None)

    try:
        return _post_once(partial(mr.create_thread, body, comments.position(file, line)), saved)
    except GitLabError as error:
        if error.status not in _INVALID:
            raise
        log.warning("%s:%s is listed in the summary only: %s", finding.file, finding.line, error)
        return None


def _post_once(
    post: Callable[[], Thread | None], saved: Callable[[], Thread | None]
) -> Thread | None:
    attempt = 0
    while True:
        try:
            return post()
        except GitLabError as error:
            is_passing = error.status is None or error.status >= 500
            if is_passing:
                back_off(attempt)
            if thread := saved():
                return thread
            attempt += 1
            if not is_passing or attempt == ATTEMPTS:
                raise


@contextmanager
def _unless_gone() -> Iterator[None]:
    """Someone may have deleted the note since it was read."""
    try:
        yield
    except GitLabError as error:
        if error.status != 404:
            raise
