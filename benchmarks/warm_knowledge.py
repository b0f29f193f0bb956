"""What the service's reviews pay for knowledge, and what a merge costs, in a folder store.

    python -m benchmarks.warm_knowledge THREADS.jsonl.gz [--threads 300] [--projects 200]

Every project has a copy of the same threads. Times are this process's CPU time.
"""

import argparse
import resource
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from cr_core.comments.markers import FindingMarker
from cr_core.git.diff import parse_patch
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.knowledge.store.snapshot_scopes import follow_rename
from cr_core.knowledge.writer import open_writer, start_store
from cr_core.settings import Settings
from cr_job.domain.options import Options
from cr_job.service.knowledge import WarmKnowledge
from kb_builder.transfer import read_archive
from tests.cr_core.knowledge.samples import patch

FIRST = "fleet/0"


def build(settings, threads, projects):
    start_store(settings)
    with open_writer(settings, FIRST) as writer:
        writer.upsert(threads)
    root = Path(settings.kb)
    for project in projects[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(root / scope_name(FIRST), Path(scratch, scope_name(FIRST)))
            follow_rename(Path(scratch), project)
            shutil.move(Path(scratch, scope_name(project)), root)


def review(warm, project, thread):
    """The calls of a review of up to eight changed lines, with one finding."""
    finding = FindingMarker.model_construct(file=thread.path, quote=thread.code, message="Wrong")
    with warm.source() as source:
        source.open(Options(project))
        source.call("playbook")
        source.call("search", [parse_patch(patch(thread.code, thread.path))], 8)
        source.call("precedents", [finding])


def cpu_ms(call, *arguments):
    started = time.process_time()
    call(*arguments)
    return 1000 * (time.process_time() - started)


def measure(settings, threads, projects):
    with closing(WarmKnowledge(settings)) as warm:
        print(f"load: {cpu_ms(warm.load):.0f} ms, {peak_mb()} MB")
        samples = [thread for thread in threads if thread.code and thread.path][:21]
        first, *later = (cpu_ms(review, warm, FIRST, thread) for thread in samples)
        median = statistics.median(later)
        print(f"first review: {first:.0f} ms; then a median of {median:.0f} ms, {peak_mb()} MB")
        for _ in range(2):
            with ThreadPoolExecutor(8) as pool:
                reviews = pool.map(lambda project: review(warm, project, samples[0]), projects)
                each = cpu_ms(list, reviews) / len(projects)
            print(f"{len(projects)} projects, 8 at once: {each:.0f} ms each, {peak_mb()} MB")


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--threads", type=int, default=300)
    parser.add_argument("--projects", type=int, default=200)
    parser.add_argument("--store", type=Path, required=True, help="built if it is missing")
    options = parser.parse_args()
    threads = read_archive(options.history, "all", "all")["all"].entries[: options.threads]
    projects = [f"fleet/{number}" for number in range(options.projects)]
    settings = Settings(kb=str(options.store))
    if options.store.exists():
        measure(settings, threads, projects)
    else:
        build(settings, threads, projects)
        print("built; run this again to measure")


if __name__ == "__main__":
    main()
