"""Times `kb-builder refresh` against the tests' loopback GitLab, serving a real review history.

    python -m benchmarks.refresh HISTORY.jsonl[.gz] [--copies 1 10] [--snapshots]

HISTORY is in the format of `kb-builder import`. Each copy has merge requests, files and wording of
its own. The server's time is in the wall figure only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from cr_core.knowledge.embedding.embedder import model_folder
from cr_core.settings import load_settings
from kb_builder.transfer import read_archive
from tests.repos import Repo
from tests.servers.gitlab import MAINTAINER, GitLabServer
from tests.servers.gitlab_graphql import connection, user_node
from tests.servers.gitlab_packages import pipeline, registry

NIGHT = 20  # merge requests
FILLER = "".join(f"unrelated line {number} of the same file\n" for number in range(300))


class RecordedHistory:
    def __init__(self, project, threads, copies):
        by_mr = defaultdict(list)
        for thread in threads:
            by_mr[thread.mr].append(thread)
        copied = [(copy, own) for copy in range(copies) for own in by_mr.values()]
        start, step = datetime.now(UTC) - timedelta(days=300), timedelta(days=299) / len(copied)
        self.project, self.files = project, {}
        self.merged = self.all = [
            SimpleNamespace(
                iid=iid,
                copy=copy,
                threads=own,
                updated_at=(start + iid * step).isoformat(timespec="seconds"),
            )
            for iid, (copy, own) in enumerate(copied, 1)
        ]

    def read(self, ref, path):
        return self.files[ref, path].encode()

    def node(self, mr):
        files = defaultdict(lambda: FILLER)
        discussions = []
        for number, thread in enumerate(mr.threads):
            mark = f" ({mr.copy})" if mr.copy else ""
            files[thread.path] += f"{thread.code}{mark}\n"
            position = {
                "oldPath": thread.path,
                "newPath": thread.path,
                "newLine": files[thread.path].count("\n"),
                "diffRefs": {"headSha": str(mr.iid)},
            }
            said = [(thread.author, thread.text + mark)]
            said += [(reply.author, reply.body) for reply in thread.replies]
            notes = [
                {
                    "id": f"gid://gitlab/DiffNote/{mr.iid}{number:04}{index:03}",
                    "body": body,
                    "system": False,
                    "createdAt": mr.updated_at,
                    "resolved": False,
                    "updatedAt": mr.updated_at,
                    "author": self._user(author),
                    "position": position,
                }
                for index, (author, body) in enumerate(said)
            ]
            discussions.append({"notes": connection(notes)})
        self.files |= {(str(mr.iid), path): text for path, text in files.items()}
        return {
            "iid": str(mr.iid),
            "title": f"Change {mr.iid}",
            "webUrl": f"{self.project.url}/-/merge_requests/{mr.iid}",
            "updatedAt": mr.updated_at,
            "mergedAt": mr.updated_at,
            "author": self._user(mr.threads[0].mr_author),
            "diffHeadSha": str(mr.iid),
            "diffStats": [{"path": path} for path in files],
            "discussions": connection(discussions),
        }

    def _user(self, name):
        return user_node(self.project.member(name))


def measure(label, gitlab, env):
    gitlab.requests.clear()
    started = time.monotonic()
    program = Path(sys.executable).with_name("kb-builder")
    # As in a new job, the cache is empty and the embedding model is at hand.
    env = os.environ | env | {"CR_EMBEDDING_MODEL": str(model_folder(load_settings()))}
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            [program, "refresh"],
            env=env | {"XDG_CACHE_HOME": cache},
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        summary = process.stdout.read().strip().partition(": ")[2]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the refresh failed")
    print(
        f"{label:<12} {time.monotonic() - started:7.1f} s wall "
        f"{usage.ru_utime + usage.ru_stime:7.1f} s CPU {usage.ru_maxrss / 1024:6.0f} MiB "
        f"{len(gitlab.requests):5} requests  {summary}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--snapshots", action="store_true", help="in place of a local store")
    options = parser.parse_args()
    threads = read_archive(options.history, "all", "all")["all"].entries
    for copies in options.copies:
        with GitLabServer() as gitlab, tempfile.TemporaryDirectory() as scratch:
            project = gitlab.add_project(Repo.create(Path(scratch, "repo")))
            project.history = history = RecordedHistory(project, threads, copies)
            store = {"CR_KB_SNAPSHOTS": "true"} if options.snapshots else {"CR_KB": f"{scratch}/kb"}
            owner = project.member("owner", MAINTAINER)
            env = gitlab.env | pipeline(project, user=owner) | store
            print(f"{len(history.all):,} merge requests, {len(threads) * copies:,} threads")
            history.merged = history.all[:-NIGHT]
            measure("first run", gitlab, env)
            measure("nothing new", gitlab, env)
            history.merged = history.all
            measure("one night", gitlab, env)
            for package in registry(project).packages[-1:]:
                print(f"snapshot: {len(package.files[0].content) / 10**6:.1f} MB")


if __name__ == "__main__":
    main()
