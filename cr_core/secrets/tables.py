"""Values in a Markdown table that the head of their column names."""

from collections.abc import Iterator

from cr_core.secrets.named import named_values
from cr_core.secrets.secret import Secret, compiled

_MAX_LABEL_CHARS = 40
_RULE = r"(?m)^[-+]?[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++(?:[ \t]*+:?-++:?)?[ \t\r]*+\n"
_ROW = r"[^\n|]*+\|[^\n]*+\n?"
_CELL = r"(?:\\.|[^|\r\n])++|(?<=\|)(?=\|)"


def cell_label(name: str) -> str:
    """What to put before a cell so that it reads as the value of `name`."""
    # A full-width colon reads as prose, so a plain word such as `varchar` is not blanked.
    label = name[-_MAX_LABEL_CHARS:].replace("：", "").rstrip(": ")
    return label and f"{label}："


def column_values(text: str) -> Iterator[Secret]:
    end = 0
    for rule in compiled(_RULE).finditer(text) if "|" in text else ():
        if rule.start() <= end:
            continue
        head_start = text.rfind("\n", 0, rule.start() - 1) + 1
        labels = [cell_label(cell) for _, cell in _cells(text, head_start, rule.start())]
        end = rule.end()
        while row := compiled(_ROW).match(text, end):
            end = row.end()
            for label, (start, cell) in zip(labels, _cells(text, *row.span()), strict=False):
                shift = start - len(label)
                for one in named_values(label + cell):
                    if one.start >= len(label):
                        yield one._replace(start=one.start + shift, end=one.end + shift)


def _cells(text: str, start: int, end: int) -> list[tuple[int, str]]:
    if opening := compiled(r"[-+]?[ \t]*+\|").match(text, start, end):
        start = opening.end()
    return [(cell.start(), cell[0].rstrip()) for cell in compiled(_CELL).finditer(text, start, end)]
