"""What came of people's talk with the reviewer in one of its threads."""

from collections.abc import Sequence
from typing import NamedTuple

from cr_core.comments.addressing import commands_in
from cr_core.comments.intent import asks_something
from cr_core.comments.markers import answer_in
from cr_core.comments.thread import Note, Thread, User


class Explanation(NamedTuple):
    text: str = ""
    led_to_withdrawal: bool = False


def explanation_in(thread: Thread, members: Sequence[Note], mr_author: User | None) -> Explanation:
    """The last one that the reviewer answered. The author's counts only if the code bore it out."""
    own = (note for note in thread.replies if note.author == thread.first.author)
    answers = [answer for note in own if (answer := answer_in(note.body))]
    if withdrawing := [one for one in answers if one.withdrawal and not one.withdrawal.is_fix]:
        said = [note.body for note in members if note.id in withdrawing[-1].notes]
        return Explanation(max(said, key=len, default=""), led_to_withdrawal=True)
    answered = {id_ for answer in answers if not answer.is_limit for id_ in answer.notes}
    said = [note.body for note in members if note.id in answered and note.author != mr_author]
    return Explanation(next(filter(_may_explain, reversed(said)), ""))


def _may_explain(body: str) -> bool:
    return not (asks_something(body) or commands_in(body))
