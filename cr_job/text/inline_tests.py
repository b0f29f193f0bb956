"""Tests that share a file with the code that they test, as Rust's do."""

from functools import lru_cache

from cr_job.text.syntax import MAX_SOURCE_CHARS, parse

_TEST_ATTRIBUTE = (
    r"^#!?\[(cfg\((all\(([^()]*,)?)?\s*test[,)]|(\w+::)*(test|test_case|rstest|bench)[(\]])"
)
_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")


@lru_cache(maxsize=64)
def inline_test_lines(source: str, language: str | None) -> frozenset[int]:
    """Counted from 0."""
    if language != "rust" or len(source) > MAX_SOURCE_CHARS:
        return frozenset()
    lines = set[int]()
    for attribute in parse(source, language).find_all(
        any=[{"kind": "attribute_item"}, {"kind": "inner_attribute_item"}], regex=_TEST_ATTRIBUTE
    ):
        item = attribute.parent() if attribute.kind() == "inner_attribute_item" else attribute
        while item and item.kind() in _BEFORE_AN_ITEM:
            item = item.next()
        if item:
            lines.update(range(item.range().start.line, item.range().end.line + 1))
    return frozenset(lines)
