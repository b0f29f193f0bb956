"""Reading the files that users write, and writing the ones they ask for."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from cr_core.errors import UsageError
from cr_core.files.encoding import as_text

MAX_FILE_BYTES = 500_000_000
MAX_PATCH_BYTES = 50_000_000
_FILE_HEADER = re.compile(rb"^((?:diff |rename |--- .*\n\+\+\+ ).*\n)", re.MULTILINE)
# In YAML's indentation or after a key, as a wiki or a Chinese keyboard leaves it. It looks right,
# and the parser often stops at another line.
_LOOK_ALIKE = re.compile(r"^[ -]*(?:[A-Za-z_][\w-]*(?:：|:[\xa0\u3000])|[\xa0\u3000])", re.M | re.A)


def read_bytes(path: Path) -> bytes:
    """The file's content; `-` is standard input."""
    try:
        if str(path) == "-":
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        elif path.stat().st_size <= MAX_FILE_BYTES:
            content = path.read_bytes()
        else:
            content = None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if content is None or len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB; split it")
    return content


def decode(content: bytes, name: str) -> str:
    """The text of a file that a person saved, in whatever encoding their editor chose."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := as_text(content, "strict")):
            return text.removeprefix("\ufeff")
    raise UsageError(f"{name} is not text in a known encoding; save it as UTF-8")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def patch_bytes(path: Path) -> bytes:
    content = read_bytes(path)
    if len(content) > MAX_PATCH_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_PATCH_BYTES // 10**6} MB for a diff")
    return content


def patch_text(content: bytes) -> str:
    """Each file in a patch has its own encoding. One that PowerShell saved is UTF-16 as a whole."""
    return "".join(map(as_text, _FILE_HEADER.split(content)))


def read_patch(path: Path) -> str:
    return patch_text(patch_bytes(path))


class _UniqueKeyLoader(yaml.CSafeLoader):
    """PyYAML would keep the last of two equal keys, and lose the other without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise ValueError(f"line {key.start_mark.line + 1} repeats the key {key.value}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, name: str, loader: type[yaml.CSafeLoader] = _UniqueKeyLoader) -> Any:
    try:
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:  # ValueError: a date such as 2024-02-30
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        if found := _LOOK_ALIKE.search(text):
            line = text.count("\n", 0, found.end()) + 1
            cause += f"; line {line} has a no-break or full-width space or colon; type a plain one"
        raise UsageError(f"{name} is not valid YAML: {cause}") from error


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with line endings untouched; `-` is standard output."""
    content = text.encode(errors="replace")
    if str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
