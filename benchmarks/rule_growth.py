"""Time each shipped rule on a file of a usual size and on one ten times as long.

    python benchmarks/rule_growth.py [RULE_ID_PREFIX...]

A file is one of the rule's own examples over and over, which is far denser than real code: either
whole, or with only its first function's body repeated. The slowest file of each rule is printed.
"""

import argparse
import time
from collections.abc import Iterator

import regex

from cr_core.git.diff import as_added
from cr_core.git.trees import EmptyTree
from cr_job.rules import Rule, RuleSet, run_rules
from cr_job.rules.examples import example_paths
from cr_job.rules.load import pack_names, pack_rules

USUAL_LINES = 300
FUNCTION_BODY = regex.compile(r"\b(?:fn|fun|func|function|void) \w+\(.*?\) (\{((?:[^{}]|(?1))*)\})")


def parts(example: str) -> Iterator[tuple[str, str, str]]:
    """What opens a file, what is repeated in it, and what closes it."""
    yield "", example.removeprefix("<?php "), ""
    if body := FUNCTION_BODY.search(example):
        yield example[: body.start(2)], body[2], example[body.end(2) :]


def seconds(rule: Rule, path: str, file: tuple[str, str, str], lines: int) -> float:
    """By the clock, as a long file is searched in another process."""
    opening, repeated, closing = file
    code = opening + f"{repeated}\n" * (lines // (repeated.count("\n") + 1)) + closing
    started = time.perf_counter()
    results = run_rules(RuleSet((rule,)), [as_added(path, code)], EmptyTree())
    return float("inf") if results.failed else time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prefixes", nargs="*", default=[""])
    prefixes = tuple(parser.parse_args().prefixes)
    for rule in (rule for pack in pack_names() for rule in pack_rules(pack, "en")):
        if rule.detector == "model" or not rule.id.startswith(prefixes):
            continue
        path = example_paths(rule)[0]
        files = [file for code in rule.examples.bad + rule.examples.good for file in parts(code)]
        tenfold, slowest = max((seconds(rule, path, f, 10 * USUAL_LINES), f) for f in files)
        usual = seconds(rule, path, slowest, USUAL_LINES)
        print(f"{rule.id}: {usual:.2f} s, {tenfold:.2f} s: {slowest[1].strip()[:90]!r}", flush=True)


if __name__ == "__main__":
    main()
