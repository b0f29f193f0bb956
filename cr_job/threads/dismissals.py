"""Which threads a person with the right to do so has dismissed."""

from collections.abc import Iterator

from cr_core.comments.dismissal import is_dismissing
from cr_job.domain.review import Review
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.threads.discussion import Board, Person, Thread
from cr_job.threads.pairing import pair_up


def dismissers(mr: MergeRequest, review: Review, board: Board) -> dict[str, str]:
    """The name of the person, by thread id."""
    threads = pair_up(review.findings, board)
    pairs = [(f, thread) for f, thread in zip(review.findings, threads, strict=True) if thread]
    gating = {thread.id for finding, thread in pairs if finding.gates(review.fail_on)}
    names = {}
    for thread in {thread.id: thread for _, thread in pairs}.values():
        objectors = _objectors(mr, thread, thread.id in gating)
        if who := next(filter(mr.may_overrule, objectors), None):
            names[thread.id] = who.name
    return names


def _objectors(mr: MergeRequest, thread: Thread, is_gating: bool) -> Iterator[Person]:
    yield from (reply.author for reply in thread.replies if is_dismissing(reply.body))
    if thread.resolved and thread.resolver and not thread.resolved_by_push:
        yield thread.resolver
    # Reactions cost a request a thread, so they are read only where they decide the gate.
    if is_gating:
        yield from mr.thumbs_down(thread)
