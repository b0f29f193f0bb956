"""What a review pays for knowledge: a cold process that imports, opens, searches and closes.

    CR_KB=... python benchmarks/knowledge_search.py PROJECT DIFF... [--runs 5]

A diff's hunks are dealt into queries of about 250 lines, as a review's units are.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from cr_core.git.diff import FileDiff, parse_patch
from cr_core.settings import load_settings

UNIT_LINES = 250


def units(diff: Path) -> list[list[FileDiff]]:
    queries: list[list[FileDiff]] = [[]]
    for file in parse_patch(diff.read_text(errors="replace")):
        for hunk in file.hunks:
            if sum(len(part.hunks[0].lines) for part in queries[-1]) >= UNIT_LINES:
                queries.append([])
            queries[-1].append(replace(file, hunks=(hunk,)))
    return queries


def once(project: str, diff: Path) -> dict[str, float]:
    queries, settings = units(diff), load_settings()
    wall, cpu = time.monotonic(), time.process_time()
    from cr_core.knowledge.reader import open_knowledge

    with open_knowledge(settings, project) as knowledge:
        opened = time.process_time()
        knowledge.top_lessons(10)
        knowledge.search(queries, 8)
    return {
        "lines": sum(len(part.hunks[0].lines) for query in queries for part in query),
        "queries": len(queries),
        "wall s": time.monotonic() - wall,
        "CPU s": time.process_time() - cpu,
        "of it to open": opened - cpu,
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project")
    parser.add_argument("diffs", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5, help="0: one run, in this process")
    arguments = parser.parse_args()
    for diff in arguments.diffs:
        if not arguments.runs:
            print(json.dumps(once(arguments.project, diff)))
            continue
        command = [sys.executable, __file__, arguments.project, str(diff), "--runs", "0"]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(arguments.runs)]
        medians = (f"{round(statistics.median(r[key] for r in runs), 2)} {key}" for key in runs[0])
        print(f"{diff.name}: {', '.join(medians)}")


if __name__ == "__main__":
    main()
