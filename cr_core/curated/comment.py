"""One row of a file as a curated comment."""

import re
import textwrap
import unicodedata

from cr_core.curated.columns import NO_VALUE, severity_named
from cr_core.curated.rows import FileRow

_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|NUM!|ERROR!)")


def comment_fields(row: FileRow) -> dict[str, str]:
    """They include `comment`, `severity` and `language`. Raises ValueError for a bad row."""
    if row.fault:
        raise ValueError(row.fault)
    fields = {
        name: _tidy(text)
        for name, text in row.fields.items()
        if text.strip().lower() not in NO_VALUE
    }
    if "comment" not in fields:
        raise ValueError("`comment` is missing or empty")
    for name, text in fields.items():
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise ValueError(f"`{name}` is {text}; format the cell as text and enter it again")
    fields["severity"] = severity_named(fields.get("severity", ""))
    fields["language"] = unicodedata.normalize("NFKC", fields.get("language", "")).rstrip(".。")
    if row.scope and "id" in fields:
        fields["id"] = f"{row.scope}/{fields['id'].strip()}"
    return fields


def _tidy(text: str) -> str:
    """Without what pasting from a chat, a web page or an editor brings along."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\xa0", " ")
    fenced = re.fullmatch(r"```[\w+#-]*\n((?:(?!```).)*)```", text.strip(), re.DOTALL)
    return textwrap.dedent(fenced[1] if fenced else text).rstrip()
