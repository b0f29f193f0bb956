"""Finding secrets in text, and blanking them out."""

import re
from collections.abc import Iterator

from cr_core.secrets.formats import known_formats
from cr_core.secrets.keys import key_material
from cr_core.secrets.named import named_values
from cr_core.secrets.secret import REDACTED, Secret
from cr_core.secrets.tables import column_values

__all__ = ["REDACTED", "Secret", "blank", "find_secrets", "redact", "register"]

_SETTINGS_FILES = (".ini", ".cfg", ".cnf", ".conf", ".properties")
_own_secrets: set[str] = set()


def register(value: str) -> None:
    """Blank this value wherever it appears: it is one of the program's own credentials."""
    if len(value) >= 8:
        _own_secrets.add(value)


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """The secrets in `text`, in order and not overlapping. `path` is its file, if known."""
    if path.lower().endswith(_SETTINGS_FILES):
        # Here `password = word` is a value, not a variable. Close up the `=`, keeping offsets.
        text = re.sub(r"(?m)^([\w.-]+)([ \t]*)=([ \t]*)", r"\2\3\1=", text)
    finders = known_formats, _own, key_material, named_values, column_values
    found = [secret for finder in finders for secret in finder(text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            last = merged[-1]
            surer = max(last, secret, key=lambda one: (one.certain, one.reportable))
            merged[-1] = surer._replace(start=last.start, end=max(last.end, secret.end))
        else:
            merged.append(secret)
    return merged


def redact(text: str, path: str = "") -> str:
    """`text` without its secrets. No secret spans lines, so line numbers still hold."""
    return blank(text, find_secrets(text, path))


def blank(text: str, secrets: list[Secret]) -> str:
    parts: list[str] = []
    position = 0
    for secret in secrets:
        parts += text[position : secret.start], REDACTED
        position = secret.end
    return "".join(parts) + text[position:]


def _own(text: str) -> Iterator[Secret]:
    for value in _own_secrets:
        for match in re.finditer(re.escape(value), text):
            yield Secret(*match.span(), "credential of this job", True)
