"""Source files as syntax trees."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

from cr_core.text.languages import LANGUAGES
from cr_job.text.php import without_markup

# The languages that can be parsed.
EXTENSIONS = {
    name: tuple(f".{suffix}" for suffix in language.suffixes.split())
    for name, language in LANGUAGES.items()
    if language.has_parser
}
# Files that hold code among other text, with the parser that reads most of them; see code.py.
HOSTS = {".vue": "typescript", ".svelte": "typescript", ".ipynb": "python"}
MAX_SOURCE_CHARS = 2_000_000
_LANGUAGES = {suffix: name for name, suffixes in EXTENSIONS.items() for suffix in suffixes} | HOSTS


@lru_cache(maxsize=8192)
def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


@lru_cache(maxsize=256)
def parse(source: str, language: str) -> SgNode:
    return SgRoot(without_markup(source) if language == "php" else source, language).root()


def error_count(source: str, language: str) -> int:
    return len(parse(source, language).find_all(kind="ERROR"))


_DECLARATION = re.compile(
    r"\s{0,8}(?:(?:async )?def|class|func|function|fn|pub|fun|interface|struct|enum|trait|type"
    r"|export|public|protected|#define|typedef|message|rpc|(?i:create|alter|drop))\s"
    r"|[A-Za-z_][\w \t*&:<>,]{0,200}\w\([^;]*$"
    r"|[A-Z][A-Z\d_]{2,80} ?[:=]"
)
# The first name that a signature, a body or a value follows. `func (` opens a Go receiver.
_DECLARED_NAME = re.compile(r"\b(?!func\b|pub\b)(\w+) ?(?:[(:={]|$| extends\b| implements\b)")


def is_declaration(text: str) -> bool:
    """Whether the line declares something that other files can depend on."""
    return bool(_DECLARATION.match(text[:400]))


def declared_name(text: str) -> str | None:
    match = _DECLARED_NAME.search(text[:400]) if is_declaration(text) else None
    return match[1] if match else None
