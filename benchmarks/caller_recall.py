"""How often a changed signature brings an unchanged caller in another file into the prompt.

    python benchmarks/caller_recall.py REPOSITORY LANGUAGE [--cases 50] [--cache FILE] [--misses]

Needs Universal Ctags; for Python also `pip install jedi`, and for Java a JDK.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from caller_truth import RESOLVERS, SUFFIXES, find_cases, load_change

from cr_core.git.repository import Repository
from cr_core.llm.prompt import estimate_tokens
from cr_job.context.tracer import Tracer

SIZES = ((3000, 600), (8000, 1500))  # tokens of diff in a unit, and of context beside it


def pack(files, size):
    """Hunks in order, so that the result does not depend on the review's packer."""
    units, used = [[]], 0
    for file in files:
        for hunk in file.hunks:
            cost = estimate_tokens(hunk.text)
            if used and used + cost > size:
                units.append([])
                used = 0
            held = units[-1].pop().hunks if units[-1] and units[-1][-1].path == file.path else ()
            units[-1].append(replace(file, hunks=(*held, hunk)))
            used += cost
    return units


def lines_of(snippets):
    return {(s.file, s.line + n) for s in snippets for n in range(s.code.count("\n") + 1)}


def judge(case, units, contexts):
    """Whether a unit that changes the header shows a caller, and whether it mistakes one."""
    first, last = case["header"]
    shown, claimed = set(), set()
    for unit, snippets in zip(units, contexts, strict=True):
        lines = [(file.path, line) for file in unit for line in file.lines()]
        changed = (line.new for path, line in lines if path == case["path"] and line.sign != " ")
        if any(first <= line <= last + 1 for line in changed):
            shown |= lines_of(snippets) | {(p, line.new) for p, line in lines if line.sign == " "}
            claimed |= lines_of(s for s in snippets if s.label == f"calls {case['name']}")
    callers, strangers = (set(map(tuple, case[key])) for key in ("callers", "strangers"))
    return bool(shown & callers), bool(claimed & strangers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("language", choices=SUFFIXES)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--commits", type=int, default=1500, help="how far back to look")
    parser.add_argument("--cache", type=Path, help="keeps the truth between runs")
    parser.add_argument("--unique", action="store_true", help="leave namesakes out; faster")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    repository = Repository(options.repository)
    if options.cache and options.cache.exists():
        found = json.loads(options.cache.read_text())
    else:
        found = []
        resolver = None if options.unique else RESOLVERS.get(options.language)
        for case in find_cases(
            repository, options.language, resolver, options.cases, options.commits
        ):
            found.append(case)
            if options.cache:
                options.cache.write_text(json.dumps(found))
    cases = [case for case in found if case["callers"]]
    commits = dict.fromkeys(case["commit"] for case in cases)
    namesakes = sum(case["has_namesake"] for case in cases)
    print(f"{len(cases)} cases in {len(commits)} commits; {len(found) - len(cases)} left out")
    for size, tokens in SIZES:
        count = Counter()
        for commit in commits:
            change = load_change(repository, f"{commit}^", commit)
            units = pack(change.files, size)
            tracer = Tracer(change, lambda path: True, is_hidden=lambda path: False)
            contexts = [[*one.in_place, *one.related] for one in tracer.context(units, 0, tokens)]
            for case in (case for case in cases if case["commit"] == commit):
                is_hit, is_mistaken = judge(case, units, contexts)
                count.update(hit=is_hit, told=is_hit and case["has_namesake"], wrong=is_mistaken)
                if options.misses and (not is_hit or is_mistaken):
                    fault, key = ("mistaken", "strangers") if is_hit else ("missed", "callers")
                    print(f"  {fault} {commit[:10]}:{case['name']} {case['path']} {case[key][0]}")
        print(
            f"units of {size} tokens, {tokens} of context: {count['hit']:d}/{len(cases)}; with "
            f"namesakes {count['told']:d}/{namesakes}, a namesake's caller shown {count['wrong']:d}"
        )


if __name__ == "__main__":
    main()
