"""The time that the service's mirror takes, by real git over loopback HTTP.

python -m benchmarks.mirror_fetch GIT_DIRECTORY
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from cr_core.settings import Settings
from cr_job.sources.mirror import MAX_PACKS, Mirrors
from tests.repos import Repo
from tests.servers.gitlab import GitLabServer


def main(source: str) -> None:
    with tempfile.TemporaryDirectory() as name, GitLabServer() as gitlab:
        folder = Path(name)
        repo = Repo(Path(source).resolve()).clone(folder / "repo", depth=20)
        project = gitlab.add_project(repo, default_branch=repo.current_branch)
        mr = project.open_mr({"new.py": "x = 0\n"})
        settings = Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token)
        mirrors = Mirrors(settings, folder / "mirrors", 10**10)

        def timed() -> tuple[float, float]:
            """Seconds until the commits can be read, and then for tidying."""
            started = time.perf_counter()
            with mirrors.using(project.id, project.path) as repository:
                repository.fetch([mr.versions[-1].base, mr.head])
                fetched = time.perf_counter()
            return fetched - started, time.perf_counter() - fetched

        files = len(repo.git("ls-files").splitlines())
        print(f"{files:,} files; first fetch {timed()[0]:.2f} s, {mirrors.size() / 10**6:.1f} MB")
        print(f"nothing new: {statistics.median(timed()[0] for _ in range(20)) * 1000:.1f} ms")
        pushes = []
        for number in range(1, MAX_PACKS + 10):
            mr.push({"new.py": f"x = {number}\n"})
            pushes.append(timed())
        fetches, tidyings = zip(*pushes, strict=True)
        print(f"a one-file push: {statistics.median(fetches) * 1000:.0f} ms, of {len(pushes)}")
        print(f"longest tidying {max(tidyings):.2f} s; then {mirrors.size() / 10**6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
