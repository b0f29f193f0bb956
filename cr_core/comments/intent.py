"""What a note plainly wants, in English or Chinese. The model judges the doubtful ones."""

import re

from cr_core.comments.addressing import addressee_of, commands_in, said_in, without_mentions
from cr_core.comments.markers import marker_name
from cr_core.comments.replies import beside_verdict, is_dismissing, upholds_comment
from cr_core.comments.thread import Thread

_ASKS = re.compile(
    r"[?？]|(?:^|[.,!\n])\s*(?:why|how|what|where|which|(?:can|could|would) you)\b"
    r"|\b(?:explain|clarify|elaborate|(?:don't|do not) (?:understand|get|see))\b"
    r"|为什么|为啥|怎么|如何|什么意思|是否|是不是|能否|请问|解释|[没不]太?(?:看?懂|明白|理解)|[吗呢]\W*$"
)
_OBJECTS = re.compile(
    r"\b(?:but|however|though|although|actually|already|not|never|wrong)\b|n't|但|不过|可是|其实|不会|不对"
)
_COURTESY = (
    r"(?:(?:many )?thanks?(?: you)?(?: a lot| so much| very much)?|thx|ty|cheers|ok(?:ay)?|sure"
    r"|yes|yep|yeah|oops|ah|oh|ack|noted|lgtm|got it|i see|understood|makes sense|agreed?|true"
    r"|(?:you're |you are )?right|fair(?: enough| point)?|(?:good|nice|great)(?: catch| point| find"
    r"| one| spot)?|cool|perfect|will do|on it|looking|checking|\+1)\b"
    r"|好的?|收到|谢谢你?|多谢|感谢|辛苦了?|明白了?|了解|懂了|知道了|嗯+|是的|对的?|确实|有道理|同意|赞"
)
_WORK = (
    r"(?:(?:all|now|this is|it's|should be|i've|i have|i) )?"
    r"(?:done|fixed|addressed|resolved|updated|changed|removed|added|applied|corrected|guarded"
    r"|pushed|reverted|fixing)\b(?: it| this| that| now| too)*(?: (?:in|with|by) .*)?"
    r"|(?:i |i'll |let me )?(?:will )?(?:fix|look|check|update|change|address)\b"
    r"(?: it| this| that| into| now| later| soon| tomorrow)*"
    r"|已经?(?:修改|修复|修正|处理|解决|调整|更新|删除|完成|提交|改|修)[好完]?了?|修?[改修][好完]?了"
    r"|(?:我来?|马上|稍后|这就)(?:修?[改修]|处理|看看?)一?下?"
)
_ACKNOWLEDGEMENT = re.compile(rf"(?:(?:{_COURTESY}|{_WORK})\s*){{1,4}}")
_CLAUSE_END = re.compile(r"[.,;:!\n。，、；：！~～(（—]| - ")
_EMOJI = re.compile(r":[\w+-]+:|[^\w\s'+.,;:!?。，、；：！？(（—-]")
_THANKS_FOR = re.compile(r"(?:thanks|thank you) for |(?:谢谢|感谢|多谢)\w{1,6}$")
_REPORTS_WORK = re.compile(rf"(?:{_WORK})|good catch|nice catch")
_LEAST_REASON_LETTERS = 4
_LONGEST_COURTESY_CHARS = 80
_LONGEST_DEMAND_CHARS = 30  # a longer one may give a reason against the finding


def asks_something(body: str) -> bool:
    return bool(_ASKS.search(_words(body)))


def wants_no_answer(body: str) -> bool:
    """Thanks, "Done", or a report of the fix, with no question and no objection beside it."""
    if asks_something(body):
        return False
    words = _EMOJI.sub(" ", _words(body))
    clauses = [clause.strip() for clause in _CLAUSE_END.split(words) if clause.strip(" -")]
    if not clauses:
        return "`" not in body  # code alone may be the guard that the finding missed
    polite = [clause for clause in clauses if _is_acknowledgement(clause)]
    if len(polite) == len(clauses):
        return True
    return not _OBJECTS.search(words) and any(map(_REPORTS_WORK.fullmatch, polite))


def only_judges(body: str) -> bool:
    """A bare "false positive", or "please fix this": a verdict with nothing in it to check."""
    if asks_something(body):
        return False
    if not is_dismissing(body):
        return len(body) <= _LONGEST_DEMAND_CHARS and upholds_comment(body)
    reason = without_mentions(beside_verdict(body))
    return "`" not in body and sum(map(str.isalpha, reason)) < _LEAST_REASON_LETTERS


def opens_with_request(thread: Thread) -> bool:
    """With a question or a command that the reviewer answered, which is no review comment."""
    body = thread.first.body
    name = (addressee_of(body) or "").lower()
    answered = any(n.author.name.lower() == name and marker_name(n.body) for n in thread.replies)
    return answered and (asks_something(body) or name in commands_in(body))


def _is_acknowledgement(clause: str) -> bool:
    if len(clause) > _LONGEST_COURTESY_CHARS:
        return False
    return bool(_THANKS_FOR.match(clause) or _ACKNOWLEDGEMENT.fullmatch(clause))


def _words(body: str) -> str:
    return without_mentions(said_in(body)).replace("’", "'").lower().strip()
