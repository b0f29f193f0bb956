"""Whether a review comment was dismissed: the one policy of the job, the refresh and the backtest.

A member who is not a bot dismisses a comment by a thumbs-down, or by a reply such as "false
positive". The merge request's author may dismiss a person's comment, but not a finding.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from cr_core.comments.markers import marker_name
from cr_core.comments.replies import is_dismissing, only_says_code_is_fine, upholds_comment
from cr_core.comments.thread import Thread, User

COMMENT_MARKS = ("#", "//", "/*", "--")  # a comment put after faulty code does not change it
_ASSIGNED_NAME = re.compile(r"^[ \t]*\w+[ \t]*:?=(?!=)", re.MULTILINE)


class Dismissal(NamedTuple):
    by: User
    reason: str


def find_dismissal(
    thread: Thread,
    mr_author: User | None,
    is_member: Callable[[User], bool],
    fault_stood_at: Callable[[datetime], bool] | None = None,
) -> Dismissal | None:
    """Only the gate knows when a fault stood. For it, resolving at such a time counts too."""
    is_finding = thread.marker is not None
    if thread.line_changed and not is_finding:
        return None  # whatever was said, the author did as the reviewer asked

    def may_dismiss(user: User) -> bool:
        return not (user.is_bot or (is_finding and user == mr_author)) and is_member(user)

    objection = _objection(thread, may_dismiss, fault_stood_at)
    if objection or not (fault_stood_at and thread.resolver and thread.resolved_at):
        return objection
    is_by_hand = thread.resolved and not thread.resolved_by_push
    if is_by_hand and may_dismiss(thread.resolver) and fault_stood_at(thread.resolved_at):
        return Dismissal(thread.resolver, "resolved")
    return None


def authors_objection(
    thread: Thread, mr_author: User | None, fault_stood_at: Callable[[datetime], bool] | None = None
) -> Dismissal | None:
    """The author's own verdict on a finding. It never lifts a gate, and teaches nothing."""
    return _objection(thread, lambda user: user == mr_author, fault_stood_at)


def has_become_serious(dismissed_severity: str, severity: str) -> bool:
    """People wave small things through, so such a dismissal does not cover a serious finding."""
    return dismissed_severity in ("medium", "low") and severity in ("critical", "high")


def is_same_code(dismissed: str, quote: str) -> bool:
    """A small edit can make a false alarm true: only layout, a comment or the target may vary."""
    before, after = ("".join(_ASSIGNED_NAME.sub("=", code).split()) for code in (dismissed, quote))
    shorter, longer = sorted((before, after), key=len)
    return shorter == longer or longer.startswith(tuple(shorter + mark for mark in COMMENT_MARKS))


def _objection(
    thread: Thread,
    counts: Callable[[User], bool],
    fault_stood_at: Callable[[datetime], bool] | None,
) -> Dismissal | None:
    objection = None
    for reply in (note for note in thread.replies if not marker_name(note.body)):
        if objection and upholds_comment(reply.body) and counts(reply.author):
            objection = None
        elif not objection and is_dismissing(reply.body) and counts(reply.author):
            needs_fault = only_says_code_is_fine(reply.body)
            if not needs_fault or (
                fault_stood_at(reply.created_at) if fault_stood_at else not thread.line_changed
            ):
                objection = Dismissal(reply.author, reply.body)
    thumbs_down = (Dismissal(user, "👎") for user in thread.thumbs_down if counts(user))
    return objection or next(thumbs_down, None)
