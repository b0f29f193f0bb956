"""Untrusted text inside Markdown."""

import re


def one_line(text: str) -> str:
    return " ".join(text.split())


def ticks_around(text: str, least: int) -> str:
    """A run of backticks that nothing in `text` can close."""
    return "`" * max(least, max(map(len, re.findall("`+", text)), default=0) + 1)


def code_span(text: str) -> str:
    text = one_line(text)
    ticks, padding = ticks_around(text, 1), " " if "`" in text or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def fenced(code: str, info: str = "") -> str:
    fence = ticks_around(code, 3)
    body = code.replace("\r", "") + "\n" if code else ""
    return f"{fence}{info}\n{body}{fence}"
