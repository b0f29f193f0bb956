"""Count a pack's alarms per 1,000 added lines, and time the rules.

    python benchmarks/rule_alarms.py REPOSITORY --commits 300    the newest commits, one by one
    python benchmarks/rule_alarms.py REPOSITORY --tree           every file, as if newly added
    python benchmarks/rule_alarms.py CASES.jsonl[.gz]            rows with a `diff`: bare patches

Only lines in a language of the default pack count, and only in files that a review would select.
`--language` narrows that, and `--files` draws that many files of a tree, the same each time.
"""

import argparse
import gzip
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cr_core.errors import Error
from cr_core.git.diff import as_added, parse_patch
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree
from cr_job.domain.change import Change
from cr_job.engine.select.files import Selector
from cr_job.engine.select.limits import TooLarge
from cr_job.rules import load_rules, run_rules
from cr_job.sources.git import commit_change
from cr_job.team.config import Config
from cr_job.text.syntax import language_of

LANGUAGES = {"python", "java", "go", "javascript", "typescript", "tsx", "c", "cpp"}
LANGUAGES |= {"csharp", "php", "kotlin", "rust"}
FILES_PER_CHANGE = 24


def cases(path: Path) -> Iterator[Change]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as rows:
        for row in map(json.loads, rows):
            yield Change(parse_patch(row["diff"]), title=str(row.get("id", "")))


def history(repository: Repository, count: int) -> Iterator[Change]:
    for sha in repository.text(
        "rev-list", "--min-parents=1", "--no-merges", f"-{count}", "HEAD"
    ).split():
        try:
            change = commit_change(repository, sha)
        except Error as error:
            print(f"passed over {sha[:10]}: {error}")
        else:
            yield Change(change.files, change.base, change.head, title=sha[:10])


def tree(repository: Repository, languages: set[str], most: int | None) -> Iterator[Change]:
    listing = repository.paths("ls-tree", "-r", "-z", "--name-only", "HEAD")
    paths = [path for path in listing if language_of(path) in languages]
    if most and most < len(paths):
        paths = sorted(random.Random(0).sample(paths, most))
    for start in range(0, len(paths), FILES_PER_CHANGE):
        head, batch = GitTree(repository, "HEAD"), paths[start : start + FILES_PER_CHANGE]
        head.preload(batch)
        files = [as_added(path, text) for path in batch if (text := head.read(path))]
        yield Change(files, head=head, title="HEAD")


def measure(
    name: str, changes: Iterator[Change], config: Config, languages: set[str], show: bool
) -> None:
    rules = load_rules(EmptyTree(), config)
    alarms = Counter[str | None]()
    count, lines, failed, seconds = 0, 0, 0, 0.0
    for change in changes:
        try:
            files = Selector(change, config).select().files
        except TooLarge as error:
            print(f"passed over {change.title}: {error}")
            continue
        if languages != LANGUAGES:
            files = [file for file in files if language_of(file.path) in languages]
        started = time.process_time()
        results = run_rules(rules, files, change.head)
        seconds += time.process_time() - started
        count += 1
        lines += sum(len(f.signed("+")) for f in files if language_of(f.path) in LANGUAGES)
        failed += len(results.failed)
        for path, cause in results.failed.items():
            print(f"failed {path}: {cause}")
        alarms.update(finding.rule_id for finding in results.findings)
        for finding in results.findings if show else ():
            print(f"## {finding.rule_id} {name} {change.title} {finding.file}:{finding.line}")
            print(finding.excerpt and finding.excerpt.code)
            if finding.suggestion is not None:
                print(f"=> {finding.suggestion}")
    print(
        f"# {name}: {count} changes, {lines} added lines, {alarms.total()} alarms, "
        f"{1000 * alarms.total() / max(lines, 1):.3f} per 1,000 lines, {failed} files failed, "
        f"{seconds:.2f} s of CPU in rules; {dict(alarms.most_common())}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--tree", action="store_true")
    parser.add_argument("--files", type=int)
    parser.add_argument("--language", action="append", choices=sorted(LANGUAGES))
    parser.add_argument("--pack", default="default")
    parser.add_argument("--show", action="store_true", help="print each alarm with its code")
    options = parser.parse_args()
    languages = set(options.language or LANGUAGES)
    for source in options.sources:
        if source.is_file():
            changes = cases(source)
        elif options.tree:
            changes = tree(Repository(source), languages, options.files)
        else:
            changes = history(Repository(source), options.commits)
        measure(str(source), changes, Config(packs=[options.pack]), languages, options.show)


if __name__ == "__main__":
    main()
