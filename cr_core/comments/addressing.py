"""Whom a note speaks to, and what it wants of the reviewer, in English or Chinese."""

import re
from typing import Literal, NamedTuple

from cr_core.hashing import digest

MAX_NOTE_CHARS = 20_000  # the rest is a pasted log
MAX_RULE_CHARS = 2000

# GitLab makes no mention of a name in code, and one in a quote is someone else's.
_NOT_SAID = re.compile(
    r"(?ms:^[ \t]*(?P<fence>`{3,}|~{3,}|>>>)[^\n`]*$.*?(?:^[ \t]*(?P=fence)|\Z))"
    r"|(?m:^[ \t]*>.*)|(?:\A|(?<=\n\n))(?:(?: {4}|\t).*\n?)+"
    r"|(?<!`)(?P<ticks>`{1,3})[^`].{0,1000}?(?P=ticks)|(?s:<!--.*?(?:-->|\Z))|https?://[!-~]+"
)
_MENTION = re.compile(r"(?<![\w@/\\.-])@(\w(?:[\w./-]*\w)?)", re.ASCII)
_POLITE = r"(?:[\s,:，：]|(?:hi|hey|ok|please|pls|thanks)\b|请你?|麻烦你?|帮忙)*"
_OPENING = re.compile(_POLITE, re.IGNORECASE)
_LONGEST_OPENING_CHARS = 40
_SENTENCE_END = re.compile(r"[\n.!,;。！，；]")
_REVIEW = re.compile(
    rf"{_POLITE}(?:(?:can|could) you (?:please )?)?"
    r"(?:/?(?:re-?|full )?review|(?:重新|再)?(?:评审|审查|review))"
    r"(?:[\s,.!?，。！？]|(?:this|it|the|mr|again|now|please|pls|thanks)\b|一[下遍次]|吧|谢谢)*"
    r"(?m:$)",
    re.IGNORECASE,
)
_REMEMBER = re.compile(
    rf"{_POLITE}(?:/?remember(?![\w-])(?: that\b| this(?= ?:))?|记住)[\s,:，：]*", re.IGNORECASE
)
# After "remember", these words only point at a rule, or ask whether one was kept.
_NO_RULE = re.compile(
    r"(?:[\s,.!，。！]|(?:this|it|the above|one|rule|for|next time|the future|please|thanks)\b"
    r"|[这那][一个条点]*|上面的?|规则|[了吗没啊哈哦吧]|谢谢)*+",
    re.IGNORECASE,
)


class Command(NamedTuple):
    name: Literal["review", "remember"]
    text: str = ""  # what to remember


def said_in(body: str) -> str:
    """The note with blanks in place of its code, quotes and links. Nothing moves."""
    return _NOT_SAID.sub(lambda match: re.sub(r".", " ", match[0]), _text(body))


def mentioned_in(body: str) -> set[str]:
    """User names, in lower case."""
    return {match[1].lower() for match in _MENTION.finditer(said_in(body))}


def addressee_of(body: str) -> str | None:
    """The name, as it was typed, with which the note opens."""
    said = said_in(body)
    first = _MENTION.search(said)
    return first[1] if first and _OPENING.fullmatch(said, 0, first.start()) else None


def without_mentions(text: str) -> str:
    return _MENTION.sub(" ", text)


def commands_in(body: str) -> dict[str, Command]:
    """By lower-case name. The mention opens a sentence: "just say @bot review" is no command."""
    text, said, commands = _text(body), said_in(body), dict[str, Command]()
    is_question = text.rstrip().endswith(("?", "？"))
    for mention in _MENTION.finditer(said):
        before = said[max(0, mention.start() - _LONGEST_OPENING_CHARS) : mention.start()]
        if not _OPENING.fullmatch(_SENTENCE_END.split(before)[-1]):
            continue
        if _REVIEW.match(text, mention.end()):
            commands.setdefault(mention[1].lower(), Command("review"))
        elif not is_question and (words := _REMEMBER.match(text, mention.end())):
            rule = "" if _NO_RULE.fullmatch(text, words.end()) else text[words.end() :].strip()
            commands.setdefault(mention[1].lower(), Command("remember", rule))
    return commands


def remembered_id(text: str) -> str:
    """The id of the playbook rule that `remember` makes of this text."""
    return digest(text)[:8]


def _text(body: str) -> str:
    return body[:MAX_NOTE_CHARS].replace("\r", "")
