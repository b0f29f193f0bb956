"""The lines that hold a text. Git compares bytes, so files in other encodings are read here."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from cr_core.errors import GitError
from cr_core.files.encoding import LEGACY_ENCODINGS
from cr_job.context.definitions import WORD
from cr_job.context.excerpts import LONGEST_LINE
from cr_job.context.search import BINARY_MATCH, GREP_OPTIONS, TIMEOUT_SECONDS, lacks_pcre
from cr_job.context.source_file import SourceFiles
from cr_job.text.notebooks import is_notebook
from cr_job.text.path_kinds import is_source

_SETTINGS = (".xml", ".json", ".config", ".ini", ".properties", ".toml", ".rc", ".reg", ".txt")


class Occurrence(NamedTuple):
    path: str
    line: int
    text: str


def search_checkout(files: SourceFiles, text: str, part: str) -> list[Occurrence] | None:
    """In files whose path holds `part`; with no text, one for each. None without a checkout."""
    glob = "*" + re.sub(r"[\\?\[]", r"\\\g<0>", part) + "*"
    listing = _lines(files, text, glob) if text else _grep(files, glob, "-I", "-l", "-e", "")
    if listing is None:
        return None
    if not text:
        others = filter(_is_text, (_grep(files, glob, "-l", "-e", "") or "").split("\0"))
        return [Occurrence(p, 1, "") for p in dict.fromkeys([*listing.split("\0"), *others]) if p]
    rows = re.findall(r"([^\0]+)\0(\d+)\0(.*)\n", BINARY_MATCH.sub("", listing))
    undecoded = dict.fromkeys(filter(_is_text, BINARY_MATCH.findall(listing)))
    undecoded |= {path: None for path, _, row in rows if "\ufffd" in row or text not in row}
    undecoded |= {path: None for path, _, _ in rows if is_notebook(path)}  # read as their cells
    decoded = read_through(files, undecoded, text)
    if WORD.fullmatch(text):
        whole_word = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.ASCII)  # as git has it
        decoded = [one for one in decoded if whole_word.search(one.text)]
    plain = (row for row in rows if row[0] not in undecoded)
    return [Occurrence(path, int(line), row[:LONGEST_LINE]) for path, line, row in plain] + decoded


def read_through(files: SourceFiles, paths: Iterable[str], text: str) -> list[Occurrence]:
    files.preload(paths := [path for path in dict.fromkeys(paths) if path])
    return [
        Occurrence(source.path, number, row[:LONGEST_LINE])
        for source in filter(None, map(files.get, paths))
        for number, row in enumerate(source.lines, 1)
        if text in row
    ]


def _lines(files: SourceFiles, text: str, glob: str) -> str | None:
    """Git's listing of the lines that hold the text in any encoding, and of UTF-16 files."""
    encoded = (text.encode(name, errors="replace") for name in ("utf_8", *LEGACY_ENCODINGS))
    spellings = sorted({one for one in encoded if one.count(b"?") == text.count("?")})
    if not spellings:
        return ""
    is_word = bool(WORD.fullmatch(text))
    choices = "|".join("".join(f"\\x{byte:02x}" for byte in one) for one in spellings)
    pattern = rf"(?<!\w)(?:{choices})(?!\w)" if is_word else choices
    try:
        return _grep(files, glob, "-n", "-P", "-e", rf"{pattern}|\x00")
    except GitError as error:
        if not lacks_pcre(error):
            raise
    fixed = (part for one in spellings for part in ("-e", os.fsdecode(one)))
    return _grep(files, glob, "-n", "-F", *(["-w"] if is_word else []), *fixed)


def _grep(files: SourceFiles, glob: str, *options: str) -> str | None:
    output = files.tree.grep((*GREP_OPTIONS, *options), [glob], TIMEOUT_SECONDS)
    return None if output is None else output.decode(errors="replace")


def _is_text(path: str) -> bool:
    """Whether a file that git calls binary is worth reading."""
    return is_source(path) or path.lower().endswith(_SETTINGS)
