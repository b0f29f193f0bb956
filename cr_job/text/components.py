"""Vue and Svelte files: where their scripts are, and the expressions in their markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SUFFIXES = (".vue", ".svelte")
_ATTRIBUTES = r"""(?:=\s*"[^"]*"|=\s*'[^']*'|=>|[^<>])*+"""  # a value may hold < and >
# Comments and other tags are matched only to pass over any `<script` in them.
_PART = re.compile(
    r"(?P<comment><!--.*?(?:-->|\Z))"
    rf"|(?<![\"'`])<(?P<tag>script|style)(?=[\s>])(?P<attributes>{_ATTRIBUTES})(?<!/)>"
    r"(?P<body>.*?)(?:</(?P=tag)\s*>|\Z)"
    rf"|<(?P<element>[A-Za-z][\w-]*){_ATTRIBUTES}",
    re.DOTALL,
)
_KIND = re.compile(r"""\s(?:lang|type)\s*=\s*["']?([^\s"']+)""")
_OTHER_KIND = re.compile(r"json|template|html|coffee|importmap|shader")
_LANGUAGES = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}
_MARKUP_LINE = re.compile(r"^\ufeff?[ \t]*<[/!A-Za-z]", re.MULTILINE)
_VUE_EXPRESSION = re.compile(
    r"""\{\{(.{0,2000}?)\}\}|[\s(](?:v-|[:@#])[\w:.\[\]-]{1,100}\s*=\s*(?:"([^"]*)"|'([^']*)')"""
    r"|<([A-Z]\w*)",
    re.DOTALL,
)
_SVELTE_EXPRESSION = re.compile(
    r"\{((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+)\}"  # up to four braces deep
    r"|\s(?:use|transition|in|out|animate|bind):(\w+)|<([A-Z]\w*)"
)
_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
# HTML's own tags that components are often named after.
_HTML_NAMESAKES = {
    *("button", "input", "select", "option", "textarea", "label", "form", "table", "dialog"),
    *("header", "footer", "main", "nav", "menu", "section", "link", "progress", "video", "code"),
}

Span = tuple[int, int]


class Script(NamedTuple):
    span: Span
    language: str | None  # None if the text starts below the tag that says it


def is_component(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def scripts(text: str) -> list[Script]:
    """`text` may be only a hunk of the file, which starts or ends inside a script."""
    found = []
    for part in _PART.finditer(text):
        if part["tag"] == "script":
            kinds = " ".join(_KIND.findall(part["attributes"])).lower()
            named = filter(None, map(_LANGUAGES.get, re.findall(r"\w+", kinds)))
            if not _OTHER_KIND.search(kinds):
                found.append(Script(part.span("body"), next(named, "javascript")))
    markup = _MARKUP_LINE.search(text)
    if not (markup or found):
        return [Script((0, len(text)), None)]
    if markup and markup.start() == text.find("</script") and "<script" not in text[: markup.end()]:
        return [Script((0, markup.start()), None), *found]
    return found


def component_tags(text: str) -> Iterator[tuple[str, Span]]:
    """The tags that may be a component's. Vue lets `Pagination` be written in lower case."""
    tags = ((part["element"], part.span()) for part in _PART.finditer(text) if part["element"])
    return ((name, span) for name, span in tags if name not in _HTML_NAMESAKES)


def expressions(path: str, text: str) -> Iterator[Span]:
    """What the markup evaluates, less its strings, and the names of the components in it."""
    pattern = _VUE_EXPRESSION if path.lower().endswith(".vue") else _SVELTE_EXPRESSION
    others = [part.span() for part in _PART.finditer(text) if part["tag"] or part["comment"]]
    for (_, start), (end, _) in zip([(0, 0), *others], [*others, (len(text), 0)], strict=True):
        for match in pattern.finditer(text, start, end):
            position, stop = match.span(match.lastindex or 0)
            for string in _STRING.finditer(text, position, stop):
                yield position, string.start()
                position = string.end()
            yield position, stop
