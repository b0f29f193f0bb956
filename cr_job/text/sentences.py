"""Shortening prose without cutting a sentence in two."""

import re

# Code spans and abbreviations are matched only so that no sentence ends inside one.
_END = re.compile(r"`[^`]*`|\b(?:e\.g|i\.e|vs|etc)\.|(?P<end>[.!?](?= [^a-z]|$)|[。！？])")


def whole_sentences(text: str, chars: int) -> str:
    """As many as fit in `chars`. The first is kept even if it is longer."""
    if len(text) <= chars:
        return text
    ends = [match.end() for match in _END.finditer(text) if match["end"]] or [len(text)]
    return text[: max((end for end in ends if end <= chars), default=ends[0])]
