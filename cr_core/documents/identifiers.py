"""The names by which code refers to what a section describes: endpoints and fields."""

import re

_SEGMENT = r"/(?:[A-Za-z0-9_.~:-]|\{[\w.+*-]+\}|<[\w:]+>)+"
_PATH = rf"(?:https?://[^/\s]+)?((?:{_SEGMENT})+)"
_METHOD = r"(?<![A-Za-z])(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)"
_LABEL = r"(?i:\b(?:url|uri|endpoint|route)|接口|接口地址|请求地址|路径|路由)"
_API_ROOT = r"(?:/api|/v\d[\d.]*)++"  # by itself this is no endpoint
_ENDPOINT = re.compile(
    rf"(?:{_METHOD}|{_LABEL})[\s`*|:：\]-]{{1,12}}{_PATH}|(?<![\w/.:])({_API_ROOT}(?:{_SEGMENT})+)",
    re.ASCII,
)
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]")
_NAMING_CELL = re.compile(
    rf"^\| (?:\d+ \| )?[`*└├─ -]*((?:{_NAME}(?:\[\])?[.-]?)++)[`* ]*\|(?!.*\n\|-)", re.M
)


def endpoints(text: str) -> list[str]:
    found = (match[1] or match[2] for match in _ENDPOINT.finditer(text))
    return list(dict.fromkeys(path.rstrip(".:") for path in found))


def field_names(text: str) -> list[str]:
    """What a table's rows name, and identifiers anywhere that cannot be ordinary words."""
    rows = [cell.split(".")[-1].removesuffix("[]") for cell in _NAMING_CELL.findall(text)]
    compounds = filter(_COMPOUND.search, re.findall(_NAME, re.sub(r"https?://[!-~]+", "", text)))
    return list(dict.fromkeys([*rows, *compounds]))
