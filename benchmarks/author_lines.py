"""Time `--author`, and compare the lines that it gives a person with those of `git blame -w`.

python benchmarks/author_lines.py REPOSITORY EMAIL SINCE [UNTIL]
"""

import os
import re
import sys
import time
from datetime import date
from pathlib import Path

from cr_core.git.repository import Repository
from cr_core.text.dates import period
from cr_job.sources.author.commits import author_change

BLAMED = re.compile(
    r"^[0-9a-f]{40,} \d+ (\d+).*\nauthor .*\nauthor-mail <(.*)>\nauthor-time (\d+)$", re.MULTILINE
)


def main(folder: str, email: str, since: str, until: str | None = None) -> None:
    repository, started = Repository(Path(folder)), time.monotonic()
    before = sum(os.times()[:4])
    change = author_change(repository, email, since, until)
    print(f"{time.monotonic() - started:.2f} s, {sum(os.times()[:4]) - before:.2f} s of CPU")

    first, last = period(since, until, date.today())
    ours, blamed = set(), set()
    for file in change.files:
        if file.status != "deleted" and not file.binary:
            ours |= {(file.path, line.new) for line in file.signed("+")}
            blame = repository.text("blame", "-w", "--line-porcelain", "HEAD", "--", file.path)
            blamed |= {
                (file.path, int(number))
                for number, address, when in BLAMED.findall(blame)
                if address == email and first <= int(when) <= last
            }
    print(f"{len(change.files)} files, {len(ours)} added lines")
    print(f"both: {len(ours & blamed)}, only here: {len(ours - blamed)}")
    print(f"only in blame, in those files: {len(blamed - ours)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
