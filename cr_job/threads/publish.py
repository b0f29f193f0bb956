"""Carrying a plan out. A write that fails may still have been saved, so it is looked for first."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from cr_core.comments.thread import Thread
from cr_core.errors import ForgeError
from cr_core.git.diff import FileDiff, Line
from cr_job.domain.review import Finding, Review
from cr_job.text.notebooks import is_notebook
from cr_job.threads import comments
from cr_job.threads.existing import ExistingThreads, read_existing
from cr_job.threads.forge import Forge
from cr_job.threads.reconcile import Plan

log = logging.getLogger(__name__)

SHRINK_FACTOR = 0.7


@dataclass
class Published:
    offered: set[str] = field(default_factory=set)
    closed: set[str] = field(default_factory=set)
    reopened: set[str] = field(default_factory=set)
    failure: str = ""


def publish_threads(
    forge: Forge, existing: ExistingThreads, plan: Plan, review: Review, files: Sequence[FileDiff]
) -> Published:
    """Adds the new threads to `existing`. Stops at the first failure, which the summary names."""
    result, by_path = Published(), {file.path: file for file in files}
    try:
        for finding in plan.create:
            if thread := _create_thread(forge, finding, by_path[finding.file], review):
                existing.threads.append(replace(thread, marker=finding.marker()))
            result.offered.add(finding.fingerprint)
        for thread in plan.reopen:
            with unless_gone():
                forge.set_resolved(thread, False)
            result.reopened.add(thread.id)
        for thread in plan.resolve:
            with unless_gone():
                forge.set_resolved(thread, True)
            result.closed.add(thread.id)
        for thread in plan.delete:
            with unless_gone():
                forge.delete_note(thread.first)
    except ForgeError as error:
        result.failure = str(error)
    return result


def publish_summary(forge: Forge, existing: ExistingThreads, fitted: Callable[[int], str]) -> str:
    """`fitted` gives the body for a size in bytes. Returns the body that was saved.

    An administrator can lower the limit. Only they can read it, and the refusal comes in the
    account's own language, so any refused summary is tried shorter.
    """
    body = fitted(forge.max_note_bytes)
    while True:
        try:
            _write_summary(forge, existing, body)
            return body
        except ForgeError as error:
            size = len(body.encode())
            if not error.is_invalid:
                raise
            if len((body := fitted(int(size * SHRINK_FACTOR))).encode()) >= size:
                raise
            log.info("a summary of %d bytes was refused; trying a shorter one", size)


def _write_summary(forge: Forge, existing: ExistingThreads, body: str) -> None:
    if not existing.summaries:
        _post_once(forge, lambda: forge.create_note(body), lambda now: now.summaries)
    elif existing.summaries[0].first.body.split() != body.split():
        forge.edit_note(existing.summaries[0], body)


def _create_thread(forge: Forge, finding: Finding, file: FileDiff, review: Review) -> Thread | None:
    """None if the diff has no place for it. The summary lists it all the same.

    A finding that gates can be dismissed only in a thread, so it gets one on the whole file then.
    So does any in a notebook, where one plot makes the diff too large to take comments.
    In each place, a comment that is refused is tried again in brief: it may have been too long.
    """
    line = comments.anchor(finding, file)
    may_go_on_file = finding.gates(review.fail_on) or is_notebook(file.path)
    if file.withheld and is_notebook(file.path):  # GitLab still knows a collapsed diff's lines
        line = Line("+" if finding.side == "new" else "-", "", finding.line, finding.line)
    places: list[Line | None] = [line] if line else []
    forms = dict.fromkeys(
        (place, comments.comment(finding, place, review, forge.suggestion_fence, is_brief))
        for place in ((*places, None) if may_go_on_file else places)
        for is_brief in (False, True)
    )
    for place, body in forms:
        try:
            return _post_once(
                forge,
                partial(forge.create_thread, body, file, place),
                lambda now: [thread for thread, marker in now.own if marker == finding.marker()],
            )
        except ForgeError as error:
            if not error.is_invalid:
                raise
            log.warning("%s:%s cannot have a comment: %s", finding.file, finding.line, error)
    return None


def _post_once(
    forge: Forge,
    post: Callable[[], Thread | None],
    find_saved: Callable[[ExistingThreads], list[Thread]],
) -> Thread | None:
    return forge.patience.write_once(post, lambda: find_saved(read_existing(forge)))


@contextmanager
def unless_gone() -> Iterator[None]:
    """Someone may have deleted the note since it was read."""
    try:
        yield
    except ForgeError as error:
        if not error.is_gone:
            raise
