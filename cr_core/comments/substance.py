"""Whether a review comment says anything of its own."""

import re

from cr_core.text.words import content_words, own_words

# Whole phrases, since the tokenizer may split them anywhere.
_CHINESE_COURTESIES = re.compile(
    "同上|如上|同样|同理|同前|类似|一样|问题|好的?|收到|谢谢?|感谢|辛苦|已经?|修改|修复|处理|改|同意|赞"
    "|通过|合并|看起来|看过|不错|可以|明白|了解"
)
_ENGLISH_COURTESIES = """
    ack acked acknowledged agree agreed approve approved awesome catch change changes cool ditto
    done elsewhere everywhere fine fixed go good got great job lgtm likewise look looks lot merge
    merged merging nice ok okay perfect ping ptal see sgtm ship similar similarly sounds sure thank
    thanks thx work yeah yep yes
"""
_COURTESIES = frozenset(_ENGLISH_COURTESIES.split())
_EMOJI = re.compile(r":[\w+-]+:")
_MAX_CHARS = 5000  # anything this long says something


def has_content(comment: str) -> bool:
    """False for praise, thanks, "same here" and bare quotes or links. Proposed code counts."""
    if len(comment) > _MAX_CHARS or "```" in comment:
        return True
    text = _CHINESE_COURTESIES.sub(" ", _EMOJI.sub(" ", own_words(comment)))
    return any(word not in _COURTESIES and not word.isdigit() for word in content_words(text))
