"""CPU time and size of each format, imports included.

python benchmarks/render_time.py REPORT.json [NUMBER_OF_FINDINGS]
"""

import sys
import time
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from cr_job.domain.review import Review
from cr_job.render.json import read_report


def render(name: str, review: Review) -> str:
    module = import_module(f"cr_job.render.{name}")
    if name == "terminal":
        return str(import_module("cr_job.render.console").plain(module.rows(review)))
    return str(module.render(review))


def main(report: str, count: str | None = None) -> None:
    review = read_report(Path(report))
    if count:
        # Each copy gets a file of its own, so that nothing is answered from a cache.
        copies = enumerate(islice(cycle(review.findings), int(count)))
        findings = [one.model_copy(update={"file": f"{n}/{one.file}"}) for n, one in copies]
        review = review.model_copy(update={"findings": findings})
    for name in ("terminal", "json", "sarif", "codequality", "patch", "fix_prompt", "html"):
        started = time.process_time()
        size = len(render(name, review))
        print(f"{name:12} {(time.process_time() - started) * 1000:7.0f} ms {size:>12,} characters")


if __name__ == "__main__":
    main(*sys.argv[1:])
