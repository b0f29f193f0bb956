"""Signatures that real commits changed, and their unchanged callers, found without the tracer.

Universal Ctags finds definitions and Pygments finds calls. Where a function has a namesake, Jedi
(Python) or javac (Java) says which one each call means; in other languages it is left out.
"""

import json
import os
import random
import re
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from pygments.lexers import get_lexer_for_filename
from pygments.token import Name

from cr_core.git.diff import parse_patch
from cr_core.git.trees import GitTree
from cr_job.domain.change import Change

SUFFIXES = {
    "python": (".py",),
    "java": (".java",),
    "go": (".go",),
    "typescript": (".ts", ".js"),
    "c": (".c", ".h", ".cc", ".cpp"),
}
LEXERS = {s: get_lexer_for_filename(f"a{s}") for suffixes in SUFFIXES.values() for s in suffixes}
FUNCTIONS = {"function", "func", "method", "member", "generator", "constant"}
OPENING = (
    r"(?:func (?:\(.*?\) )?|\s*(?:async )?def |(?:export )?(?:async )?function |export const "
    r"|\s*(?:public|protected|static) [^(=\n]*?| {2}(?=\w+\(.*\{$)|(?=\w)[^(=\n]*?)"
    r"\b(\w+)(?: = |<.*>)?\("
)
PARAMETER = r"(?m)^@@.*[(,]\n[-+].*(?:,|\) \{|\w\))$|^[-+] {4,8}\w+: [^=\n]*(?:= .*)?,$"
TRIED_PER_COMMIT = 5  # or a few sweeping commits would be the whole sample
MOST_CALLS_TO_RESOLVE = 300


def load_change(repository, base, head):
    files = parse_patch(repository.diff(base, head))
    return Change(files, GitTree(repository, base), GitTree(repository, head))


@contextmanager
def written(tree, paths):
    tree.preload(paths)
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(tree.read_bytes(path) or b"")
        yield Path(folder)


def files_holding(tree, pattern, suffixes):
    listing = tree.grep(("-lP", "-e", pattern), [f"*{suffix}" for suffix in suffixes], 60)
    return listing.decode().split("\0")[:-1]


def tags(tree, paths):
    options = ["--output-format=json", "--fields=+n", "--kinds-C=+p", "--kinds-C++=+p", "-R"]
    with written(tree, paths) as folder:
        rows = subprocess.run(["ctags", *options], cwd=folder, capture_output=True, check=True)
    return [json.loads(row) for row in rows.stdout.decode(errors="replace").split("\n")[:-1]]


def bracketed(text):
    """From the opening bracket that starts `text` to its partner."""
    depth = 0
    for end, character in enumerate(text[:5000]):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return text[: end + 1]
    return ""


def headers(tree, paths):
    """The first and last line of each, by file, class, name and parameters."""
    found = {}
    for tag in tags(tree, paths):
        if tag["kind"] in FUNCTIONS:
            text = "\n".join(tree.read(tag["path"]).split("\n")[tag["line"] - 1 :][:40])
            opening = rf"[^\n]*?\b{re.escape(tag['name'])}(?: = (?:async )?)?(?:<[^(]*>)?(?=\()"
            if match := re.match(opening, text):
                listed = bracketed(text[match.end() :])
                parameters = "".join(listed.split()).replace(",)", ")")
                key = (tag["path"], tag.get("scope", ""), tag["name"], parameters)
                found[key] = (tag["line"], tag["line"] + listed.count("\n"))
    return found


def calls_in(path, text, name):
    """The line and column of each call of the name, and its last line."""
    lexer = LEXERS[Path(path).suffix]
    for call in re.finditer(rf"{re.escape(name)}\(", text):
        before = text[text.rfind("\n", 0, call.start()) + 1 : call.start()]
        tokens = lexer.get_tokens_unprocessed(f"{before}{name}()\n")
        is_name = any(at == len(before) and kind in Name for at, kind, _ in tokens)
        if is_name and not before.lstrip().startswith(("* ", "/*", ">>>")):
            line = text.count("\n", 0, call.start()) + 1
            yield line, len(before), line + bracketed(text[call.end() - 1 :]).count("\n")


def resolve_python(folder, name, calls):
    import jedi

    project, scripts = jedi.Project(folder), {}
    for path, line, column in calls:
        if path not in scripts:
            scripts[path] = jedi.Script(path=folder / path, project=project)
        for found in scripts[path].goto(line, column, follow_imports=True):
            if found.type == "function" and found.module_path:
                yield path, line, os.path.relpath(found.module_path, folder), found.line


def resolve_java(folder, name, calls):
    roots = ":".join(str(root.relative_to(folder)) for root in folder.glob("**/src/*/java"))
    program = Path(__file__).with_name("Callers.java").resolve()
    command = ["java", "-XX:TieredStopAtLevel=1", program, name, roots, *{c[0] for c in calls}]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    for path, line, home, home_line in (row.split("\t") for row in output.splitlines()):
        yield path, int(line), home, int(home_line)


RESOLVERS = {"python": resolve_python, "java": resolve_java}


def case_of(change, language, resolver, path, name, header):
    """`callers` is None if a namesake cannot be told from the function."""
    head, suffixes = change.head, SUFFIXES[language]
    paths = files_holding(head, rf"\b{re.escape(name)}\b", suffixes)
    if paths == [path]:
        return {"callers": []}
    named = [tag for tag in tags(head, paths) if tag["name"] == name]
    has_namesake = sum(tag["kind"] in FUNCTIONS for tag in named) > 1
    case = {"path": path, "name": name, "header": header, "has_namesake": has_namesake}
    if has_namesake and resolver is None:
        return case | {"callers": None}
    declared = {(tag["path"], tag["line"]) for tag in named}
    added = {(file.path, line.new) for file in change.files for line in file.signed("+")}
    calls = [
        (other, line, column)
        for other in paths
        if other != path
        for line, column, last in calls_in(other, head.read(other), name)
        if (other, line) not in declared
        and all((other, n) not in added for n in range(line, last + 1))
    ]
    places = [call[:2] for call in calls]
    if not has_namesake or not calls:
        return case | {"callers": places, "strangers": []}
    if len(calls) > MOST_CALLS_TO_RESOLVE:
        return case | {"callers": None}
    with written(head, files_holding(head, ".", suffixes)) as folder:
        bound = [row for row in resolver(folder, name, calls) if row[:2] in places]
    # javac gives the line on which the body opens, which `throws` can put lower.
    ours = {row[:2] for row in bound if row[2] == path and header[0] <= row[3] <= header[1] + 1}
    return case | {"callers": sorted(ours), "strangers": sorted({row[:2] for row in bound} - ours)}


def cases_of(repository, commit, language, resolver):
    change = load_change(repository, f"{commit}^", commit)
    modified = (file for file in change.files if file.status == "modified")
    if paths := [file.path for file in modified if file.path.endswith(SUFFIXES[language])]:
        before, after = headers(change.base, paths), headers(change.head, paths)
        replaced = {key[:3] for key in before.keys() - after.keys()}
        altered = sorted(key for key in after.keys() - before.keys() if key[:3] in replaced)
        random.Random(commit).shuffle(altered)
        for key in islice(altered, TRIED_PER_COMMIT):
            case = case_of(change, language, resolver, key[0], key[2], after[key])
            if case["callers"] != []:
                yield case | {"commit": commit}


def candidates(repository, language, commits):
    """Commits, newest first, whose text may change a header. It only saves time."""
    options = ("--no-merges", "--min-parents=1", "--format=%x00%H", "-p", "-U0", "--diff-filter=M")
    globs = [f"*{suffix}" for suffix in SUFFIXES[language]]
    hashes = repository.text("rev-list", "--no-merges", f"-{commits}", "HEAD", "--", *globs).split()
    for start in range(0, len(hashes), 100):
        batch = hashes[start : start + 100]
        log = repository.text("log", "--no-walk=unsorted", *options, *batch, "--", *globs)
        for entry in log.split("\0")[1:]:
            removed, added = (
                set(re.findall(rf"(?m)^{sign}{OPENING}", entry)) for sign in ("-", r"\+")
            )
            if removed & added or re.search(PARAMETER, entry):
                yield entry[:40]


def find_cases(repository, language, resolver, wanted, commits):
    for commit in candidates(repository, language, commits):
        for case in cases_of(repository, commit, language, resolver):
            wanted -= bool(case["callers"])
            yield case
        if wanted <= 0:
            return
