"""What a reply to a review comment says, in English or Chinese: that it is wrong, or is not."""

import re

MAX_REPLY_CHARACTERS = 5000  # a verdict comes early; the rest is usually a pasted log

_QUOTED = re.compile(r'(?s:```.*?```)|(?m:^ *>.*)|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」')
_CLAUSE = re.compile(r"(?:[^.,;:!?\n。，、；：！？…(（—–-]|(?<! )-)+[?？]?")
_LEAD_IN = re.compile(
    r"(?:[\s*_,.:!，。：！-]|@[\w.-]+|(?:no|nope|hi|thanks|thank you|sorry|but)\b"
    r"|谢谢|感谢|但是?)*"
)

# Verdicts on the comment itself.
_WRONG = (
    r"false[ -](?:positive|alarm)s?|(?:won'?t|will not)[ -]?(?:fix|change)|by design|on purpose"
    r"|not applicable|does(?:n'?t| not) apply|dismiss(?:ed|ing)?|intentional|deliberate"
)
_WRONG_ZH = r"误报|误判|故意(?:这[么样][写做])?|有意(?:为之|这[么样][写做])|设计如此|不适用"
# Verdicts on the code, which people also give once it has been fixed.
_FINE = (
    r"(?:not|isn't) (?:a |an )?(?:real |actual )?(?:bug|issue|problem)|no changes? needed"
    r"|don't think (?:this|that|it)(?: is|'s) an? (?:bug|issue|problem)"
    r"|(?:works |working )?(?:as )?intended"
)
_FINE_ZH = r"不是\s?(?:问题|bug|缺陷)|[无不][需用必]要?(?:修改|修复|改|处理)|符合预期|预期行为"
# A verdict must be about the comment: "this won't fix" counts, "a retry won't fix it" does not.
_SUBJECT = (
    r"(?:(?:(?:th(?:e|is|at) )?(?:rule|comment|finding|warning)|this|that|it|these|those|i|we)\b"
    r"(?: one)?"
    r"(?:'s| is| are| was| looks like| seems| do (?:this|that|it))? ?)?(?:just |clearly )?(?:an? )?"
)
# A verdict must end its clause or be followed by a reason, unlike "not a problem of the parser".
_VERDICT = re.compile(
    rf"{_SUBJECT}(?:{_WRONG}|(?P<fine>{_FINE}))(?: behaviou?r| this| it)?"
    r"(?: here| in this case| for us| again)?(?:\W*$| (?:because|since|as|so|given|due to|but)\b)"
    rf"|(?:这[个条里]?)?(?:是|属于)?(?:个|一个)?(?:{_WRONG_ZH}|(?P<fine_zh>{_FINE_ZH}))"
    r"[的了哈啊哦]{0,2}(?:\W*$|\s|因为)"
)
_THUMBS_DOWN = re.compile(r"\s*(?:👎|:thumbsdown:|:-1:)")
_ASKED_FOR = re.compile(r"false|误报")
# Right after a verdict: "…, isn't it?", "…，对吧"
_QUESTION_TAG = re.compile(
    r"\W*(?:(?:right|no|correct|really|maybe|(?:or )?(?:is|isn't) it(?: not)?|i (?:think|guess)"
    r"|(?:are you )?sure)\W*\?|or not\b|(?:对|是|真的|确定)[吧吗么?？]|是不是|对不对)"
)
_THEREFORE = re.compile(r"^(?:(?:and )?so|i think|imo) |^.*(?:所以|因此)")
_DENIAL = re.compile(
    r"\b(?:(?:not|isn't|wasn't|no) (?:really |actually )?(?:an? )?false[ -](?:positive|alarm)"
    r"|(?:it's|that's|(?:it|this|that|this one) is) (?:actually |indeed )?"
    r"(?:real(?! \w)|real after all|a (?:real|valid|true) (?:bug|issue|problem|positive))"
    r"|i (?:was wrong|take (?:that|it) back|thought(?! \w)|doubt (?:it|that)(?! \w))"
    r"|(?:bot|reviewer|comment|finding) (?:is|was) (?:actually )?(?:right|correct)"
    r"|actually,? no(?! \w)|no,? wait|wait,? no|scratch that|my mistake|not sure(?! wh| how))\b"
    r"|[不并][是非算]误[报判]|(?:确实|的确|真的)(?:有|是|存在)个?\s?(?:问题|bug|缺陷)"
    r"|我(?:[看说搞弄]错了|收回|以为)|不确定(?!为|怎)|不见得|才怪"
)
_FIX = re.compile(
    r"\b(?:fixed|done|addressed|anymore|fixing"
    r"|(?:will|'ll|let me|going to|should|please) (?:fix|change|update|add|address|check))\b"
    r"|已经?(?:修|改)|[改修]好|(?<![不用要需必修])修?改了|改完|我来?[改修]|[改修]一?下"
)
_DEMAND = re.compile(
    r"\b(?:confirmed|reproduced|please fix|(?:this|it|that) (?:still )?needs (?:a|to be) "
    r"|(?:must|should|has to|needs to) be (?:fixed|guarded|handled|changed|checked))"
    r"|复现了|(?<![不需])(?:必须|要|得|请)(?:修改|修复|改|换)|(?<![不无])需要(?:修改|修复|改)"
)
# Beside a verdict that does not open the reply, these too show acceptance or doubt.
_CONCESSION = re.compile(
    r"\b(?:updated|changed|added|removed|now|thought|agreed?"
    r"|(?:good|nice|great) (?:catch|point|find)"
    r"|(?:you're|you are|it's|is) right|valid point|but|however|though)\b"
    r"|已经?(?:处理|加|补|调整)|[加补删]了|确实|的确|以为|现在|之后|有道理|说得对|说的对|马上|稍后|但|不过"
)


def is_dismissing(reply: str) -> bool:
    """Whether the reply says that the comment is wrong or unwanted. Doubt counts as no."""
    is_thumbs_down = _THUMBS_DOWN.match(reply) and not _DENIAL.search(_own_text(reply))
    return bool(is_thumbs_down or _verdict(reply))


def only_says_code_is_fine(reply: str) -> bool:
    """Such as "works as intended": a dismissal only if the code was as the comment found it."""
    return bool((verdict := _verdict(reply)) and _is_about_code(verdict))


def beside_verdict(reply: str) -> str:
    """What a dismissing reply says apart from its verdict."""
    text = _LEAD_IN.sub("", _own_text(reply), count=1)
    return " ".join(
        _VERDICT.sub("", c.strip()) for c in _CLAUSE.findall(_THUMBS_DOWN.sub("", text))
    )


def upholds_comment(reply: str) -> bool:
    """Whether the reply says that the comment is right after all, or asks for a fix."""
    text = _own_text(reply)
    return bool(_DENIAL.search(text) or _DEMAND.search(text)) and not is_dismissing(reply)


def _verdict(reply: str) -> re.Match[str] | None:
    """A verdict is a clause of its own: within another, the same words mean other things."""
    text = _own_text(reply)
    if _DENIAL.search(text):
        return None
    text = _LEAD_IN.sub("", text, count=1)
    for clause in _CLAUSE.finditer(text):
        words = clause[0].strip(" \t\r*_")
        verdict = _VERDICT.match(words) or _VERDICT.match(_THEREFORE.sub("", words))
        if not verdict or words.endswith(("?", "？")) or _QUESTION_TAG.match(text, clause.end()):
            continue
        if clause.start() > 0:
            doubts = [_DEMAND, _FIX, _CONCESSION]
        elif _is_about_code(verdict):  # as in "Not a problem, I'll change it"
            doubts = [_DEMAND, _FIX]
        else:  # after the words that the comment asks for, whatever follows is the reason
            doubts = [] if _ASKED_FOR.search(verdict[0]) else [_DEMAND]
        return None if any(doubt.search(text) for doubt in doubts) else verdict
    return None


def _is_about_code(verdict: re.Match[str]) -> bool:
    return bool(verdict["fine"] or verdict["fine_zh"])


def _own_text(reply: str) -> str:
    return _QUOTED.sub(" ", reply[:MAX_REPLY_CHARACTERS]).replace("’", "'").lower()
