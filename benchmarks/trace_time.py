"""The time that tracing takes on real changes.

    python benchmarks/trace_time.py REPOSITORY [BASE..HEAD ...] [--commits 20]

With no range, each of the newest commits. Each change gets a new tracer, which finds the context
of all its units and then traces a finding on the first added line of up to five files.
"""

import argparse
import os
import time
from pathlib import Path
from statistics import median

from caller_recall import pack
from caller_truth import load_change

from cr_core.git.repository import Repository
from cr_job.context.tracer import Tracer
from cr_job.domain.review import Finding
from cr_job.text.path_kinds import machine_made
from cr_job.text.syntax import EXTENSIONS, language_of, parse


def timed(work, *arguments):
    """Seconds of wall time, and of CPU with git's."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work(*arguments)
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def findings_in(change):
    made_up = {"severity": "high", "category": "bug", "message": "", "detector": "model"}
    for file in change.files:
        calls = (line for line in file.signed("+") if "(" in line.text)
        if language_of(file.path) and (line := next(calls, None)):
            yield Finding(file=file.path, line=line.new, end_line=line.new, quote="", **made_up)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("ranges", nargs="*")
    parser.add_argument("--commits", type=int, default=20)
    options = parser.parse_args()
    repository = Repository(options.repository)
    globs = [f"*{suffix}" for suffixes in EXTENSIONS.values() for suffix in suffixes]
    counts = repository.text("grep", "-Ich", "", "HEAD", "--", *globs).split()
    print(f"{sum(map(int, counts)):,} lines of code in {len(counts):,} files")
    newest = ("rev-list", "--no-merges", f"-{options.commits}", "HEAD", "--", *globs)
    ranges = options.ranges or [f"{sha}^..{sha}" for sha in repository.text(*newest).split()]
    times = {"context": [], "trace": []}
    for span in ranges:
        change = load_change(repository, *map(repository.commit, span.split("..")))
        parse.cache_clear()
        tracer = Tracer(change, lambda path: not machine_made(path), lambda path: False)
        times["context"].append(timed(tracer.context, pack(change.files, 8000), 2500, 1200))
        times["trace"].append(timed(tracer.trace, list(findings_in(change))[:5], 1500))
    for name, rows in times.items():
        for kind, values in zip(("wall", "CPU"), zip(*rows, strict=True), strict=True):
            print(f"{name}, {kind}: median {median(values):.2f} s, most {max(values):.2f} s")


if __name__ == "__main__":
    main()
