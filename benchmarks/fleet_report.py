"""Time and memory of `kb-builder report --group` and `stats` on a folder store of many projects.

    python -m benchmarks.fleet_report [--projects 200] [--merge-requests 100]

Every project is a copy of one whose MRs each have a review, two findings and a person's thread.
"""

import argparse
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.knowledge_import import measure
from benchmarks.warm_knowledge import build
from cr_core.comments.spent import Spent
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.review_record import Counted, ReviewRecord
from cr_core.settings import Settings


def entries_of(iid, merged_at):
    def entry(kind, number=0, **fields):
        own = {"mr": iid, "created_at": merged_at, "text": f"A {kind}", "severity": "high"}
        return Entry(id=f"{kind}:{iid}:{number}", kind=kind, **own | fields)

    last = "unfixed" if iid % 20 == 0 else "dismissed"
    counts = [Counted("high", f"rule-{iid % 40}", "bug", (), fate, 1) for fate in ("fixed", last)]
    spent = Spent(runs=2, seconds=iid % 90, prompt_tokens=20_000, completion_tokens=900)
    yield from (entry("change"), entry("thread"), entry("finding"), entry("finding", 1))
    yield entry("review", review=ReviewRecord(status="complete", spent=spent, counts=counts))
    if last == "unfixed":
        yield entry("unfixed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=200)
    parser.add_argument("--merge-requests", type=int, default=100)
    options = parser.parse_args()
    step, now = timedelta(days=365) / options.merge_requests, datetime.now(UTC)
    iids = range(1, options.merge_requests + 1)
    entries = [entry for iid in iids for entry in entries_of(iid, now - iid * step)]
    program = str(Path(sys.executable).with_name("kb-builder"))
    with tempfile.TemporaryDirectory() as scratch:
        kb, page = Path(scratch, "kb"), Path(scratch, "fleet.html")
        build(Settings(kb=str(kb)), entries, [f"fleet/{n}" for n in range(options.projects)])
        measure("report", [program, "report", "--group", "fleet", "--html", str(page)], kb)
        print(f"page: {page.stat().st_size / 10**6:.1f} MB")
        measure("stats", [program, "stats", "--json", f"{scratch}/stats.json"], kb)


if __name__ == "__main__":
    main()
