"""What a note plainly wants, in English or Chinese. The model judges the doubtful ones."""

import re

from cr_core.comments.addressing import addressee_of, commands_in, said_in, without_mentions
from cr_core.comments.markers import marker_name
from cr_core.comments.replies import beside_verdict, is_dismissing, upholds_comment
from cr_core.comments.thread import Thread

# People often leave the question mark out.
_ASKS = re.compile(
    r"[?？]|(?:^|[.,;:!\n-]|\b(?:but|and|so|or)\b)\s*(?:why|how|what|where|any\w*"
    r"|(?:is|are|was|does|do|did|can|could|would|should|shall|will|have)(?:n't)? "
    r"(?:i|we|you|it|this|that|there|the|these|they)\b)\b|^which\b|\b(?:how|what) (?:do|to|about)\b"
    r"|\b(?:explain|clarify|elaborate|(?:don't|do not) (?:understand|get|see|follow)|not sure"
    r"|let me know|wonder(?:ing)?|(?:check|look) again|(?:please|pls) (?:verify|confirm|show))\b"
    r"|(?<![没管])(?<!没有)(?:什么|啥|怎么|咋|哪)|为何|如何|是否|能否|可否|请问|解释|帮[忙我]|再看"
    r"|(?P<verb>[一-鿿])[不没](?P=verb)|[没不]太?(?:看?懂|明白|理解)|(?:[吗呢么没不]|对吧)(?!\w)"
)
_OBJECTS = re.compile(
    r"\b(?:but|however|though|although|actually|already|not|cannot|never|wrong)\b|n't"
    r"|但|不过|可是|其实|不会|不对"
)
_TO_THE_READER = re.compile(r"\b(?:you|please|pls|me)\b|[你您请吧]|麻烦")
_COURTESY = (
    r"(?:(?:many )?thanks?(?: you)?(?: a lot| so much| very much)?|thx|ty|cheers|ok(?:ay)?|k|sure"
    r"|yes|y[eu]p|yeah|oops|ah|oh|ack(?:nowledged)?|noted|[ls]gtm|got it|i see|understood|agreed?"
    r"|makes sense|sounds good|true|indeed|sorry|my bad|(?:you're |you are )?right"
    r"|fair(?: enough| point)?|(?:good|nice|great)(?: catch| point| find| one| spot| call| idea)?"
    r"|cool|perfect|will do|on it|looking|checking|\+1)\b"
    r"|好[的滴嘞]?|收到|谢谢你?|多谢|感谢|辛苦了?|明白了?|了解|懂了|知道了|学[到习]了|嗯+|是的|对的?"
    r"|确实|有道理|同意|赞"
)
# "Fixed in a1b2c3d" reports work. "Done in the middleware" is an objection.
_COMMIT = r"(?:commit )?[0-9a-f]{7,40}|(?:the |a |this |my )?(?:\w+ )?(?:commit|push|version)"
_WORK = (
    r"(?:(?:all|now|this is|it's|should be|i've|i have|i) )?"
    r"(?:done|fixed|addressed|resolved|updated|changed|removed|added|applied|corrected|guarded"
    r"|pushed|renamed|reverted|fixing)(?![a-z])了?(?: it| this| that| now| too| as suggested)*"
    rf"(?: (?:in|with|by)(?: +(?:{_COMMIT}))?)?"
    r"|(?:i |i'll |let me )?(?:will )?(?:fix|look|take a look|check|update|change|address)\b"
    r"(?: it| this| that| into| now| later| soon| tomorrow)*"
    r"|已经?(?:按\w{2,4}?)?(?:修改|修复|修正|处理|解决|调整|优化|更新|删除|完成|提交|改|修|fix)"
    r"[好完]?了?|修?[改修][好完]?了|搞定了?|(?:我来?|马上|稍后|这就)(?:修?[改修]|处理|看看?)一?下?"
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
    if not (clauses := _clauses(body)):
        return "`" not in body  # code alone may be the guard that the finding missed
    polite = [clause for clause in clauses if _is_acknowledgement(clause)]
    if not (rest := ", ".join(clause for clause in clauses if not _is_acknowledgement(clause))):
        return True
    says_more = _OBJECTS.search(rest) or _TO_THE_READER.search(rest)
    return not says_more and any(map(_REPORTS_WORK.fullmatch, polite))


def may_be_thanks(body: str) -> bool:
    """It thanks or agrees and asks nothing, whatever else it says."""
    return not asks_something(body) and any(map(_is_acknowledgement, _clauses(body)))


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


def _clauses(body: str) -> list[str]:
    clauses = _CLAUSE_END.split(_EMOJI.sub(" ", _words(body)))
    return [clause.strip() for clause in clauses if clause.strip(" -")]


def _is_acknowledgement(clause: str) -> bool:
    if len(clause) > _LONGEST_COURTESY_CHARS:
        return False
    return bool(_THANKS_FOR.match(clause) or _ACKNOWLEDGEMENT.fullmatch(clause))


def _words(body: str) -> str:
    return without_mentions(said_in(body)).replace("’", "'").lower().strip()
