"""Reading the files that users write, and writing the ones they ask for."""

import math
import sys
from pathlib import Path
from typing import Any

import yaml
from charset_normalizer import from_bytes

from cr_core.errors import UsageError

MAX_FILE_BYTES = 500_000_000
MAX_PATCH_BYTES = 50_000_000
# Text that is valid in one of these two is almost never in another encoding, so they win.
_STRICT = ("utf_8", "gb2312")
_ENCODINGS = [*_STRICT, "utf_16", "gb18030", "cp950", "cp1252"]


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
    # No threshold: code and short files look like noise, which must not rule UTF-8 out.
    matches = from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        chunk_size=8192,
        preemptive_behaviour=False,
    )
    match = max(
        matches,
        key=lambda match: [name in match.could_be_from_charset for name in _STRICT],
        default=None,
    )
    if match is None or "\0" in str(match):
        raise UsageError(f"{name} is not text in a known encoding; save it as UTF-8")
    return str(match)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def read_patch(path: Path) -> str:
    """Each file in a patch has its own encoding. PowerShell saves the whole as UTF-16."""
    content = read_bytes(path)
    if len(content) > MAX_PATCH_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_PATCH_BYTES // 10**6} MB for a diff")
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16" if is_utf16 else "utf-8", errors="replace")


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
