"""Characters that text from a repository must not bring into a terminal, a log or a note."""

# These reorder the text around them, so that code reads differently from how it runs.
_BIDI = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_REPLACED = dict.fromkeys((*range(32), *range(127, 160), *_BIDI), "\ufffd") | str.maketrans(
    {"\n": "\n", "\t": "\t", "\r": ""}
)
_NAMED = _REPLACED | {code: f"<U+{code:04X}>" for code in _BIDI}


def printable(text: str) -> str:
    """With each control character replaced, except line breaks and tabs."""
    return text.translate(_REPLACED)


def visible(text: str) -> str:
    """Like `printable`, but a reordering character is shown by its code, as in <U+202E>."""
    return text.translate(_NAMED)
