"""The service's speed: one small merge request beside the CI job, and a burst of hooks.

    python -m benchmarks.service [--runs 9] [--mrs 500] [--projects 200] [--senders 20]

The model answers at once. GitLab is the loopback test server, on the same cores as the service.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from threading import Event

from tests.repos import Repo
from tests.servers import gitlab_graphql  # noqa: F401  (adds its routes)
from tests.servers.gitlab import GitLabServer
from tests.servers.gitlab_fleet import add_fleet
from tests.servers.model import ModelServer
from tests.service import SECRET, Service, is_reviewed

ROOT = Path(__file__).parents[1]
EDITED = ["cr_core/text/dates.py", "cr_core/llm/fields.py", "cr_job/text/markdown.py"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--mrs", type=int, default=500)
    parser.add_argument("--projects", type=int, default=200)
    parser.add_argument("--senders", type=int, default=20, help="hooks that are sent at once")
    parser.add_argument("--kb", type=Path, help="a store to copy; default: the shipped seeds")
    parser.add_argument("--project", default="acme/shop/api", help="the small MRs' project")
    parser.add_argument("--queue-url", help="an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, GitLabServer() as gitlab, ModelServer() as model:
        folder = Path(name)
        model.plant("/ count")
        env = gitlab.env | model.env | {"CR_QUEUE_URL": options.queue_url}
        env |= {"CR_PROJECTS": f"acme/*, {options.project}", "CR_SWEEP_SECONDS": None}
        if options.kb:
            env["CR_KB"] = shutil.copytree(options.kb, folder / "knowledge")
        with Service(folder / "service", env) as service:
            if options.runs:
                beside_the_job(service, gitlab, folder, options)
            if options.mrs:
                burst(service, gitlab, folder, options)


def sources() -> dict[str, str]:
    """This project's own code stands for a repository."""
    files = (*ROOT.glob("cr_core/**/*.py"), *ROOT.glob("cr_job/**/*.py"))
    return {str(file.relative_to(ROOT)): file.read_text() for file in files}


def small_change(files: dict[str, str], number: int) -> dict[str, str]:
    """Three files and thirty lines, with one fault."""
    changed = {}
    for place, path in enumerate(EDITED):
        steps = "".join(f"    total += values[{n}] * {number + place}\n" for n in range(5))
        result = "total / count" if place == 0 else "total"
        function = f"def weighted_{number}(values, count):\n    total = 0\n{steps}"
        changed[path] = f"{files[path]}\n\n{function}    return {result}\n"
    return changed


def beside_the_job(service: Service, gitlab: GitLabServer, folder: Path, options) -> None:
    repo, files = Repo.create(folder / "repo"), sources()
    repo.commit(files)
    project, by_job, by_service = gitlab.add_project(repo, options.project), [], []
    settings = {name: str(value) for name, value in service.env.items() if value is not None}
    for number in range(options.runs + 1):
        mr = project.open_mr(small_change(files, 2 * number))
        [event] = [event for event in gitlab.hooks.take() if event.kind == "merge_request"]
        started = time.monotonic()
        assert event.send(service.hook_url, SECRET) == 200
        service.wait_for(lambda mr=mr: mr.comments, pause=0.002)
        by_service.append(time.monotonic() - started)
        assert is_reviewed(mr) and len(mr.threads) == 1
        service.settle()

        mr = project.open_mr(small_change(files, 2 * number + 1))
        checkout, variables = mr.checkout(folder / f"job-{number}"), mr.ci_variables()
        mr.close()  # or the sweep would review it too
        command = [Path(sys.executable).with_name("cr-job"), "review"]
        env = os.environ | settings | variables
        started = time.monotonic()
        subprocess.run(command, cwd=checkout.path, env=env, check=True, capture_output=True)
        by_job.append(time.monotonic() - started)
        assert is_reviewed(mr) and len(mr.threads) == 1
        gitlab.hooks.take()
    print(f"first MR of a project: service {by_service[0]:.2f} s, job {by_job[0]:.2f} s")
    warm, job = statistics.median(by_service[1:]), statistics.median(by_job[1:])
    print(f"median: service {warm:.2f} s, job {job:.2f} s, ratio {warm / job:.2f}")
    print(f"slowest: service {max(by_service[1:]):.2f} s")


def burst(service: Service, gitlab: GitLabServer, folder: Path, options) -> None:
    files, each = sources(), -(-options.mrs // options.projects)
    paths = [f"acme/team-{n % 10}/app-{n}" for n in range(options.projects)]
    changes = [small_change(files, number) for number in range(each)]
    finished = Event()
    with ProcessPoolExecutor(1, get_context("spawn")) as sender, ThreadPoolExecutor(1) as watcher:
        sender.submit(send_all, [], "", 1).result()  # started, and with no share in our GIL
        with gitlab.lock:  # no sweep sees them before the hooks are sent
            projects = add_fleet(gitlab, folder / "fleet", paths, files, changes, options.mrs)
        events = [replace(event, project=None) for event in gitlab.hooks.take()]
        peak = watcher.submit(peak_memory, service, finished)
        try:
            started = time.monotonic()
            waits = sender.submit(send_all, events, service.hook_url, options.senders).result()
            sent = time.monotonic() - started
            mrs = [mr for project in projects for mr in project.mrs]
            service.wait_for(lambda: all(mr.comments for mr in mrs), seconds=36_000, pause=0.5)
            seconds = time.monotonic() - started
        finally:
            finished.set()
    points = statistics.quantiles(waits, n=100)
    print(
        f"{len(waits)} hooks in {sent:.1f} s, {options.senders} at once: median "
        f"{points[49] * 1000:.0f} ms, 99th percentile {points[98] * 1000:.0f} ms"
    )
    whole = sum(is_reviewed(mr) and len(mr.threads) == 1 for mr in mrs)
    print(f"{whole} of {len(mrs)} reviewed in {seconds:.0f} s")
    print(f"peak memory of all its processes: {peak.result() / 2**20:.0f} MB")
    print(f"starts of the review process: {service.metric('cr_reviewer_starts_total'):.0f}")


def send_all(events: list, url: str, senders: int) -> list[float]:
    def timed(event) -> float:
        started = time.monotonic()
        assert event.send(url, SECRET) == 200
        return time.monotonic() - started

    with ThreadPoolExecutor(senders) as pool:
        return list(pool.map(timed, events))


def peak_memory(service: Service, finished: Event) -> int:
    """The sum of resident sets, which counts shared pages more than once."""
    peak = 0
    while not finished.wait(0.2):
        pages = 0
        for pid in service.processes():
            with suppress(OSError):
                if not is_starting(pid):
                    pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        peak = max(peak, pages * os.sysconf("SC_PAGE_SIZE"))
    return peak


def is_starting(pid: int) -> bool:
    """Until a new child runs its own program, it shows all of its parent's memory as its own."""
    parent = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1]
    return Path(f"/proc/{pid}/cmdline").read_bytes() == Path(f"/proc/{parent}/cmdline").read_bytes()


if __name__ == "__main__":
    main()
