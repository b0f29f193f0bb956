"""The part of a line that only says something: a comment, a docstring or prose."""

import re

from ast_grep_py import SgNode

from cr_core.git.diff import Line
from cr_job.context.source_file import SourceFile
from cr_job.text.path_kinds import is_document

_COMMENT = re.compile(r"""(?:^|\s)(?:#|//|--\s|/\*|<!--|\"{3}|'{3}).*|^\s*\* .*""")


def remark_on(path: str, line: Line, source: SourceFile | None) -> str:
    """The remark that ends this line of the new file, or ""."""
    if is_document(path):
        return line.text
    if not (source and source.grammar and (text := source.line(line.new))):
        return _by_look(line.text)
    start = source.offset_of(line.new)
    if not source.is_parsed(start + len(text) - 1):
        return _by_look(line.text)
    last = source.node_at(start + len(text) - 1)
    remark = next(filter(_is_remark, (last, *last.ancestors())), None)
    return text[max(0, remark.range().start.index - start) :] if remark else ""


def _by_look(text: str) -> str:
    return match[0] if (match := _COMMENT.search(text)) else ""


def _is_remark(node: SgNode) -> bool:
    holder = node.parent()
    is_docstring = node.kind() == "string" and holder and holder.kind() == "expression_statement"
    return node.kind().endswith("comment") or bool(is_docstring)
