"""Which kind a document is, when nobody says."""

import re
from collections.abc import Sequence
from pathlib import Path

from cr_core.documents.identifiers import endpoints
from cr_core.knowledge.entry import DocumentKind

# In order of precedence: "API style guide" is a standard, and "requirements spec" a requirement.
_SIGNS: dict[DocumentKind, str] = {
    "standard": r"\b(standard|convention|guideline|style ?guide|checklist|contributing)s?\b"
    r"|(编码|代码|开发|命名|设计)规范|规约|手册",
    "requirement": r"\b(requirements?|prd|srs|user stor(y|ies)|acceptance)\b|需求|验收",
    "architecture": r"\b(architecture|design|adrs?|decisions?|rfcs?)\b|架构|设计|方案",
    "spec": r"\b(apis?|spec(ification)?s?|endpoints?|protocol|schema)\b|接口|协议|字段|数据字典",
}


def guess_kind(path: Path, title: str, texts: Sequence[str]) -> DocumentKind:
    """By the file's name, its title, its folder, then whether it describes endpoints."""
    for label in (path.stem, title, path.resolve().parent.name):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", label).lower()
        for kind, signs in _SIGNS.items():
            if re.search(signs, words, re.ASCII):
                return kind
    describing = sum(bool(endpoints(text)) for text in texts)
    return "spec" if describing and describing * 5 >= len(texts) else "standard"
