"""Whether a review comment was dismissed: the one policy of the job, the refresh and the backtest.

A member who is not a bot dismisses a comment by a thumbs-down, or by a reply such as "false
positive". The merge request's author may dismiss a person's comment, but not a finding.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from cr_core.comments.thread import Thread, User

MAX_REPLY_CHARACTERS = 5000  # a verdict comes early; the rest is usually a pasted log

_QUOTED = re.compile(r'(?s:```.*?```)|(?m:^ *>.*)|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」')
_CLAUSE = re.compile(r"(?:[^.,;:!?\n。，；：！？(（—-]|(?<! )-)+[?？]?")
# A verdict must be about the comment: "this won't fix" counts, "a retry won't fix it" does not.
_SUBJECT = (
    r"(?:^|\b(?:this|that|it|these|those|i|we|rule|comment|finding|warning)\b"
    r"(?:'s| is| are| was| looks like| seems| do (?:this|that|it))? ?)(?:just |clearly )?(?:an? )?"
)
# A verdict must end its clause or be followed by a reason, unlike "not a problem of the parser".
_VERDICT = re.compile(
    _SUBJECT + r"(?:false[ -](?:positive|alarm)s?|(?:won'?t|will not)[ -]?(?:fix|change)"
    r"|by design|on purpose|(?:not|isn't) (?:a |an )?(?:real |actual )?(?:bug|issue|problem)"
    r"|don't think (?:this|that|it)(?: is|'s) an? (?:bug|issue|problem)|no changes? needed"
    r"|not applicable|does(?:n'?t| not) apply|dismiss(?:ed|ing)?"
    r"|(?:works |working )?(?:as )?intended|intentional|deliberate)"
    r"(?: behaviou?r| this| it)?(?: here| in this case| for us)?(?:\W*$| (?:because|since|as|so)\b)"
    r"|(?:误报|误判|不是\s?(?:问题|bug|缺陷)|[无不][需用必]要?(?:修改|修复|改|处理)"
    r"|故意(?:这[么样][写做])?|有意(?:为之|这[么样][写做])|设计如此|符合预期|预期行为|不适用)"
    r"[的了哈啊哦]{0,2}(?:\W*$|\s)"
)
_THUMBS_DOWN = re.compile(r"\s*(?:👎|:thumbsdown:|:-1:)")
_HEDGE = re.compile(
    r"\b(?:not|never|no|hardly|doubt|if|unless|whether|when|maybe|perhaps|might|may|could|would"
    r"|other|rest|says?|said|none|nothing|neither|far from)\b|n't\b"
    r"|[不非没未别]|是否|如果|可能|也许|或许|其他|其它|其余|避免|防止|导致|会|说|什么|为啥|怎么|难道"
)
# Anywhere in a reply, these show that the comment was accepted, or that the writer is unsure.
_CONCESSION = re.compile(
    r"\b(?:fixed|done|addressed|updated|changed|added|removed|now|anymore|thought|agreed?"
    r"|(?:good|nice|great) (?:catch|point|find)|(?:you're|you are|it's|is) right|valid point"
    r"|(?:will|'ll|let me|going to|should|please) (?:fix|change|update|add|address|check)"
    r"|but|however|though|not sure|fixing)\b"
    r"|已经?(?:修|改|处理|加|补|调整)|[改修]好|[加补删]了|(?<![不用要需必修])修?改了|确实|的确|以为|现在|之后|改完"
    r"|有道理|说得对|说的对|我来?[改修]|[改修]一下|[改修]下|马上|稍后|但|不过|不确定"
)


class Dismissal(NamedTuple):
    by: User
    reason: str


def find_dismissal(
    thread: Thread,
    mr_author: User | None,
    is_member: Callable[[User], bool],
    resolving_counts: bool = False,
) -> Dismissal | None:
    """Only the gate sets `resolving_counts`: resolving does not say that a finding was wrong."""
    is_finding = thread.marker is not None
    if thread.line_changed and not is_finding:
        return None  # whatever was said, the author did as the reviewer asked
    objections = [Dismissal(r.author, r.body) for r in thread.replies if is_dismissing(r.body)]
    if resolving_counts and thread.resolved and thread.resolver and not thread.resolved_by_push:
        objections.append(Dismissal(thread.resolver, "resolved"))
    objections += [Dismissal(user, "👎") for user in thread.thumbs_down]

    def may_dismiss(user: User) -> bool:
        return not (user.is_bot or (is_finding and user == mr_author)) and is_member(user)

    return next((objection for objection in objections if may_dismiss(objection.by)), None)


def is_dismissing(reply: str) -> bool:
    """Whether the reply says that the comment is wrong or unwanted. Doubt counts as no."""
    text = _QUOTED.sub(" ", reply[:MAX_REPLY_CHARACTERS]).replace("’", "'").lower()
    if _CONCESSION.search(text):
        return False
    for clause in _CLAUSE.findall(text):
        verdict = _VERDICT.search(clause := clause.strip(" \t\r*_"))
        is_question = clause.endswith(("?", "？")) or re.match(r"(?:is|was|are|why|how)\b", clause)
        if verdict and not is_question and not _HEDGE.search(clause[: verdict.start()]):
            return True
    return bool(_THUMBS_DOWN.match(text))
