"""A component's props and events, and the tags that use it, each found from the other."""

import re
from collections.abc import Iterator, Set
from itertools import islice
from pathlib import PurePosixPath

from cr_core.git.diff import FileDiff
from cr_job.context.excerpts import Excerpts
from cr_job.context.graph import FILES_PER_CALLED_NAME, distance
from cr_job.context.imports import module_of
from cr_job.context.resolve import stem
from cr_job.context.search import ANY_NAME, grep
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.text import components
from cr_job.text.path_kinds import is_test

MOST_PARENTS = 2
MOST_CHILDREN = 3
_DECLARES = re.compile(
    r"\bdefine(?:Props|Emits|Model)\b|\$props\(|^export let "
    r"|^(?:export )?(?:interface|type) \w*(?:Props|Emits)\b"
)


def take_props(
    out: Excerpts, rank: int, file: FileDiff, source: SourceFile, head: SourceFiles, most: int
) -> None:
    """Who uses the component, if its props changed, and the props of those that new tags use."""
    changed = {line.new for line in file.lines() if line.sign != " "}
    if file.status != "added" and not changed.isdisjoint(_props(source)):
        for parent, lines in islice(_parents(source, head), MOST_PARENTS):
            out.take_start(rank, f"uses {_name(source.path)}", parent, lines, most)
    for child in islice(_children(source, changed, head), MOST_CHILDREN):
        out.take_start(rank, f"declares {_name(child.path)}", child, _props(child), most)


def _props(source: SourceFile) -> list[int]:
    options = source.root.find_all(kind="pair", regex=r"^(?:props|emits)\s*:")
    nodes = [
        *(node for node in source.root.children() if _DECLARES.search(node.text())),
        *(node for node in options if not source.function_at(node.range().start.line + 1)),
    ]
    spans = (node.range() for node in nodes if "comment" not in node.kind())
    lines = {line + 1 for span in spans for line in range(span.start.line, span.end.line + 1)}
    return sorted(filter(source.is_code, lines))


def _parents(source: SourceFile, head: SourceFiles) -> Iterator[tuple[SourceFile, range]]:
    module, name = module_of(source.path), _name(source.path)
    spellings = {name, re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", name).lower()}
    globs = [f"*{suffix}" for suffix in components.SUFFIXES]
    found = grep(head, rf"(?<=[</]){ANY_NAME}(?![\w-])", spellings, globs)
    paths = {path for path, _ in found} - {source.path}
    nearest = sorted(paths, key=lambda path: (is_test(path), distance(source.path, path), path))
    head.preload(nearest[:FILES_PER_CALLED_NAME])
    for parent in filter(None, map(head.get, nearest[:FILES_PER_CALLED_NAME])):
        imported = {_plain(alias): origin for alias, origin in parent.imports.items()}
        for tag, lines in _tags(parent):
            origin = imported.get(tag)
            # Without an import, it is registered for the whole app and known by its name.
            if origin.names(module) if origin else tag == _plain(name):
                yield parent, lines
                break


def _children(source: SourceFile, lines: Set[int], head: SourceFiles) -> Iterator[SourceFile]:
    imported = {_plain(alias): origin for alias, origin in source.imports.items()}
    used = dict.fromkeys(tag for tag, span in _tags(source) if not lines.isdisjoint(span))
    suffix = PurePosixPath(source.path).suffix
    for origin in filter(None, map(imported.get, used)):
        # An alias such as `@/` stands for one of the folders above the file.
        roots = [PurePosixPath()] if origin.is_relative else PurePosixPath(source.path).parents
        paths = [f"{root / origin.module}{end}{suffix}" for root in roots for end in ("", "/index")]
        head.preload(paths)
        yield from islice(filter(None, map(head.get, paths)), 1)


def _tags(source: SourceFile) -> Iterator[tuple[str, range]]:
    for name, (start, end) in components.component_tags(source.text):
        yield _plain(name), range(source.line_of(start), source.line_of(end) + 1)


def _name(path: str) -> str:
    return stem(module_of(path))


def _plain(name: str) -> str:
    """`UserCard` may be written `user-card`."""
    return name.replace("-", "").lower()
