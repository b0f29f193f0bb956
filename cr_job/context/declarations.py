"""The lines that declare or import a name: types, fields and constants, in any language."""

import re
from functools import cache
from itertools import islice

from cr_job.context import flow
from cr_job.context.source_file import SourceFile
from cr_job.text.components import is_component

MOST_OCCURRENCES = 50  # of one name in one file
LONGEST_WHOLE_IMPORT = 4  # lines
LONGEST_BLOCK = 400  # lines

# In the syntax that PCRE and `re` share. A match ends with NAME, as NameIndex requires.
DECLARATION = "|".join(
    (
        r"\b(?:class|struct|interface|type|enum|trait|record|union)[ \t]+NAME"
        r"(?=[ \t]*[{:(<=\[]|[ \t]*\r?$| (?:extends|implements|struct|interface|func)\b| \w+\r?$)",
        r"^#[ \t]*define[ \t]+NAME(?!\w)",
        r"^(?:[a-z()]+ ){0,3}NAME(?=[ \t]*(?::[^=\n]{1,200})?=[^=>])",  # at the left margin
        r"^[ \t]*(?:(?:public|private|protected|internal|pub|static|final|readonly|val) )+"
        r"(?:[\w<>\[\],.? *]{1,80}[ *])?NAME(?=[?!]?[ \t]*[=;:{])",
        r"^[ \t]+NAME(?=\??: +[A-Za-z]| +[\w*.\[\]]+(?: +[`/].*)?\r?$| += )",  # a field or member
        r"\bself\.NAME(?=[ \t]*(?::[^=\n]{1,200})?=[^=])",
    )
)
_IMPORT_KINDS = re.compile(r"import|use_declaration|using_directive")
_WHOLE_IMPORT = re.compile(r'\brequire\(|^\t(?:\w+ )?"[^" ]+"$')  # the second is a row of Go's list


def declaration(source: SourceFile, name: str) -> int | None:
    """The first line that declares the name outside any function, or as a constructor's field."""
    for offset in islice(source.occurrences(name), MOST_OCCURRENCES):
        line = source.line_of(offset)
        # A component's script may be indented as a whole.
        is_script = is_component(source.path) and source.is_parsed(offset)
        texts = {source.line(line), source.line(line).lstrip() if is_script else source.line(line)}
        if source.is_code(line) and any(declares(text, name) for text in texts):
            holder = source.function_at(line)
            if not holder or (holder.is_constructor and source.text[offset - 1] == "."):
                return line
    return None


def declares(text: str, name: str) -> bool:
    return _has_shape(text[:400], DECLARATION, name)


def defines(source: SourceFile, line: int, name: str) -> bool:
    """Like `declares`, with functions too. It reads one line, and parses nothing."""
    text = source.line(line)[:400]
    is_function = source.grammar and _has_shape(text, source.grammar.definition, name)
    return bool(is_function) or declares(text, name)


def declared_block(source: SourceFile, line: int) -> list[int]:
    """A declaration with its body and its annotation, less the comments."""
    is_annotated = source.line(line - 1).lstrip().startswith(("@", "#["))
    block = flow.block(source, line, min(len(source.lines) + 1, line + LONGEST_BLOCK))
    return [n for n in range(line - is_annotated, block.stop) if n == line or source.is_code(n)]


def import_lines(source: SourceFile, name: str) -> list[int]:
    """The statement that imports the name. Of a long one: its ends, and the name's own line."""
    for offset in islice(source.occurrences(name), 3):
        line = source.line_of(offset)
        if _WHOLE_IMPORT.search(source.line(line)):
            return [line]
        holders = source.node_at(offset).ancestors()
        if statements := [node for node in holders if _IMPORT_KINDS.search(node.kind())]:
            span = statements[-1].range()
            first, last = span.start.line + 1, span.end.line + (span.end.column > 0)
            is_short = last - first < LONGEST_WHOLE_IMPORT
            return list(range(first, last + 1)) if is_short else [first, line, last]
    return []


def _has_shape(line: str, shape: str, name: str) -> bool:
    return bool(_pattern(shape).match(f"{name}\n{line}"))


@cache
def _pattern(shape: str) -> re.Pattern[str]:
    """It reads the name from the line before, since compiling it for each name is slow."""
    return re.compile(rf"(?P<name>.+)\n.*?(?:{shape.replace('NAME', '(?P=name)')})", re.MULTILINE)
