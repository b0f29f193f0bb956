"""List the MyBatis rules' alarms, and measure how often a mapper's other half is shown.

    python benchmarks/mybatis.py REPOSITORY...

A case is a statement, read with expat, whose namespace is the path of a Java file that names its
id before a bracket. One line on either side is taken as newly added. It is a hit if the prompt's
context has the first line of the other side.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from cr_core.git.diff import FileDiff, Hunk, Line, as_added
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree
from cr_job.context.tracer import Tracer
from cr_job.domain.change import Change
from cr_job.rules import RuleSet, load_rules, run_rules
from cr_job.team.config import Config
from cr_job.text.path_kinds import is_test


class Place(NamedTuple):
    path: str
    line: int


def files_with(tree: GitTree, pattern: str, *globs: str) -> dict[str, str]:
    paths = tree.grep(("-lE", "-e", pattern), globs, 600).decode().split("\0")[:-1]
    tree.preload(paths)
    return {path: tree.read(path) or "" for path in paths if not is_test(path)}


def show_alarms(tree: GitTree) -> None:
    shipped = load_rules(EmptyTree(), Config()).rules
    rules = RuleSet(tuple(rule for rule in shipped if rule.id.startswith("mybatis-")))
    texts = files_with(tree, r"\$\{", "*.xml")
    texts |= files_with(tree, r"@(Select|Insert|Update|Delete)\(", "*.java", "*.kt")
    results = run_rules(rules, [as_added(path, text) for path, text in texts.items()], tree)
    for finding in results.findings:
        print(f"{finding.file}:{finding.line}: {finding.quote.strip()[:200]}")
    lines = sum("${" in line for text in texts.values() for line in text.split("\n"))
    print(f"# {len(results.findings)} alarms in {lines} lines with ${{; failed: {results.failed}")


def statements(text: str) -> list[tuple[str, str, int]]:
    """The namespace, id and line of each."""
    parser, tags = expat.ParserCreate("utf-8"), []
    parser.StartElementHandler = lambda tag, its: tags.append((tag, its, parser.CurrentLineNumber))
    try:
        parser.Parse(text.encode(), True)
    except expat.ExpatError:
        return []
    return [
        (tags[0][1].get("namespace", ""), its["id"], line)
        for tag, its, line in tags
        if tag in ("select", "insert", "update", "delete") and "id" in its
    ]


def cases(tree: GitTree) -> Iterator[tuple[Place, Place]]:
    sources = files_with(tree, "interface", "*.java")
    for path, text in files_with(tree, "<mapper", "*.xml").items():
        found = statements(text)
        ending = f"/{found[0][0].replace('.', '/')}.java" if found else "\0"
        for java in [one for one in sources if one.endswith(ending)][:1]:
            code = re.sub(r"(?s:/\*.*?\*/)|//.*", lambda c: "\n" * c[0].count("\n"), sources[java])
            for _, name, line in found:
                if method := re.search(rf"[ \t>]{re.escape(name)}\s*\(", code):
                    yield Place(path, line), Place(java, code.count("\n", 0, method.start()) + 1)


def is_shown(tree: GitTree, edited: Place, wanted: Place) -> bool:
    text = (tree.read(edited.path) or "").split("\n")[edited.line - 1]
    hunk = Hunk((Line("+", text, edited.line, edited.line),))
    change = Change([FileDiff(edited.path, edited.path, hunks=(hunk,))], head=tree)
    tracer = Tracer(change, lambda path: True, is_hidden=lambda path: False)
    related = tracer.context([change.files], 2500, 1200)[0].related
    return any(one.file == wanted.path and wanted.line in one.numbers for one in related)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=20, help="drawn from each repository")
    options, totals = parser.parse_args(), Counter[str]()
    for path in options.repositories:
        tree = GitTree(Repository(path), "HEAD")
        print(f"## {path}")
        show_alarms(tree)
        found = list(cases(tree))
        for xml, java in random.Random(0).sample(found, min(options.cases, len(found))):
            totals["cases"] += 1
            for side, edited, wanted in (("method shown", xml, java), ("SQL shown", java, xml)):
                if is_shown(tree, edited, wanted):
                    totals[side] += 1
                else:
                    print(f"missed {wanted.path}:{wanted.line} from {edited.path}:{edited.line}")
    print(f"# {dict(totals)}")


if __name__ == "__main__":
    main()
