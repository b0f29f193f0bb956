"""PHP files that mix code with HTML. The parser knows only the code."""

import re

_OPENING = r"<\?(?:(?i:php)\b|=|(?=[\s$}]|echo|print|if|else|end|for|while|include|require))"
_XML_DECLARATION = re.compile(r"\A<\?(?=xml)|(?<=\A\ufeff)<\?(?=xml)")
_FIRST_TAG = re.compile(rf"{_OPENING}|\?>")
# Strings and block comments are matched only to pass over any `?>` in them.
_PART = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|`[^`]*+`|/\*.*?(?:\*/|\Z)"""
    r"""|<<<[ \t]*+["']?(?P<end>\w+)["']?\r?\n.*?(?:^[ \t]*+(?P=end)\b|\Z)"""
    r"|(?://|#(?!\[))(?![^\n]*?\?>)[^\n]*"
    rf"|(?P<markup>(?:(?://|#(?!\[))[^\n]*?)?\?>.*?(?:{_OPENING}|\Z))",
    re.DOTALL | re.MULTILINE,
)
# `echo` would not fit in the place of `<?=`, so rules know the next statement by this label.
_ECHO_LABEL = "_: "


def without_markup(source: str) -> str:
    """With the HTML and its tags blanked, so that no character moves. `source` may be a hunk."""
    source = _XML_DECLARATION.sub("?>", source)  # markup starts here
    first = _FIRST_TAG.search(source)
    if not first or first[0] == "?>":
        return _PART.sub(_as_code, source)
    if first.start() == 0 and "?>" not in source and first[0] != "<?=":
        return source
    return _blanked(source[: first.end()]) + _PART.sub(_as_code, source[first.end() :])


def _as_code(part: re.Match[str]) -> str:
    return ";" + _blanked(part[0][1:]) if part["markup"] else part[0]  # `?>` ends a statement


def _blanked(markup: str) -> str:
    blank = re.sub(".", " ", markup)
    return blank[: -len(_ECHO_LABEL)] + _ECHO_LABEL if markup.endswith("<?=") else blank
