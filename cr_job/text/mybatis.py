"""MyBatis mapper files: their SQL, and the elements that hold it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|[^<>"'])*+"""
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    rf"|<(?P<tag>[/?!]?[A-Za-z][\w:-]*)(?P<attributes>{_ATTRIBUTES})>?",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_NAMED_AS_MAPPER = re.compile(r"(?i)(?:mapper|dao)\.xml$")
_DOCUMENT_START = re.compile(r"<\?xml|<!DOCTYPE|\sxmlns\b")
_STATEMENTS = ("select", "insert", "update", "delete")
_REFERENCES = ("refid", "resultMap", "extends", "select")
_STRING_OR_COMMENT = re.compile(r"'[^'\n]*'|(?P<comment>--\s.*|/\*(?s:.*?)(?:\*/|\Z))")


class Element(NamedTuple):
    """A statement, an `<sql>` fragment or a `<resultMap>`."""

    name: str  # its id, after the namespace and a dot
    is_statement: bool
    start: int
    end: int
    uses: list[str]  # the names of other elements, fragments first: they say more


def namespace_of(text: str) -> str | None:
    """None unless the document is a mapper."""
    root = next((tag for tag in _tags(text) if tag["tag"][0].isalpha()), None)
    return _attributes(root).get("namespace") if root and root["tag"] == "mapper" else None


def is_mapper(path: str, text: str) -> bool:
    """A hunk that lacks the top of its file is told by the file's name."""
    is_named = bool(_NAMED_AS_MAPPER.search(path)) and not _DOCUMENT_START.search(text)
    namespace = namespace_of(text)
    return is_named if namespace is None else "${" not in namespace  # a generator's template


def elements(text: str) -> list[Element]:
    namespace, found = namespace_of(text), list[Element]()
    is_open = False

    def qualified(name: str) -> str:
        return name if "." in name else f"{namespace}.{name}"

    for tag in _tags(text) if namespace else ():
        kind, attributes = tag["tag"].lstrip("/"), _attributes(tag)
        is_element = kind in (*_STATEMENTS, "sql", "resultMap")
        if is_element and "id" in attributes:
            name = qualified(attributes["id"])
            found.append(Element(name, kind in _STATEMENTS, tag.start(), tag.end(), []))
            is_open = True
        if is_open:
            used = ",".join(attributes.get(key, "") for key in _REFERENCES)
            at = 0 if kind == "include" else len(found[-1].uses)
            found[-1].uses[at:at] = map(qualified, re.findall(r"[^\s,]+", used))
            found[-1] = found[-1]._replace(end=tag.end())
        if is_element and (tag["tag"].startswith("/") or tag[0].endswith("/>")):
            is_open = False
    return found


def not_sql(text: str) -> Iterator[tuple[int, int]]:
    """Tags, comments, and each `${name}` that an `<include>` fills in as the file is loaded."""
    properties, position = set(), 0
    for markup in _MARKUP.finditer(text):
        yield from _sql_comments(text, position, markup.start())
        position = markup.end()
        if markup["data"] is None:
            yield markup.span()
        else:
            yield markup.start(), markup.start("data")
            yield from _sql_comments(text, *markup.span("data"))
            yield markup.end("data"), markup.end()
        if markup["tag"] == "property":
            properties.add(_attributes(markup).get("name"))
    yield from _sql_comments(text, position, len(text))
    yield from (one.span() for one in re.finditer(r"\$\{(\w+)\}", text) if one[1] in properties)


def _sql_comments(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return (one.span() for one in _STRING_OR_COMMENT.finditer(text, start, end) if one["comment"])


def _tags(text: str) -> Iterator[re.Match[str]]:
    return (markup for markup in _MARKUP.finditer(text) if markup["tag"])


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {key: one or other for key, one, other in _ATTRIBUTE.findall(tag["attributes"])}
