"""`kill -9` at twenty points, while events come doubled, out of order or not at all."""

import os
import random
import signal
import threading
from pathlib import Path

import pytest

from tests.service import SECRET, Service, is_reviewed, summaries

pytestmark = pytest.mark.stack

SEED = int(os.environ.get("SEED", 0))
# Each is a request at which the service is killed, before GitLab has carried it out or after.
POINTS = [
    ("open", "GET .*/projects/[0-9]+$", False),
    ("open", "GET .*/merge_requests/[0-9]+$", False),
    ("open", "POST .*/git-upload-pack", True),
    ("open", "GET .*/diffs$", False),
    ("open", "model: Findings", False),
    ("open", "model: Verification", False),
    ("open", "POST .*/discussions$", False),
    ("open", "POST .*/discussions$", True),
    ("open", "POST .*/[0-9]+/notes$", False),
    ("open", "POST .*/[0-9]+/notes$", True),
    ("ask", "GET .*/discussions$", False),
    ("ask", "model: Reply", False),
    ("ask", "POST .*/discussions/.*/notes$", False),
    ("ask", "POST .*/discussions/.*/notes$", True),
    ("push", "POST .*/git-upload-pack", False),
    ("push", "POST .*/discussions$", True),
    ("push", "PUT .*/discussions/", True),
    ("push", "PUT .*/[0-9]+/notes/", False),
    ("push", "PUT .*/[0-9]+/notes/", True),
    ("open", "GET .*/merge_requests$", False),
]


def test_every_mr_ends_reviewed_with_nothing_twice(repo, gitlab, model, tmp_path):
    repo.commit()
    project, chance, late = gitlab.add_project(repo), random.Random(SEED), []
    model.plant("/ count", "high", "count may be zero.")
    model.plant("open(", "high", "The file is never closed.")
    model.plant("sleep(", "high", "This blocks the event loop.")
    faults = {}  # by merge request: how many it has had

    def act(action):
        if action == "open":
            name = f"m{len(project.mrs)}"
            files = {f"{name}.py": "share = total / count\n", f"{name}_io.py": "log = open(path)\n"}
            faults[project.open_mr(files)] = 2
        elif action == "ask":
            mr = chance.choice(project.mrs)
            [thread] = [thread for thread in mr.threads if "count may be zero" in thread.body]
            thread.reply(mr.author, "Why would count be zero?")
        else:
            mr = chance.choice([mr for mr, count in faults.items() if count == 2])
            mr.push({f"m{mr.iid - 1}_io.py": None, "wait.py": "pause = sleep(5)\n"})
            faults[mr] += 1

    def deliver():
        for event in gitlab.hooks.take():
            late.extend([event] * chance.choice([0, 1, 2, 3]))
        chance.shuffle(late)
        while late and chance.random() < 0.8:
            late.pop().send(service.hook_url, SECRET)

    def is_done():
        with gitlab.lock:
            threads = [thread for mr in project.mrs for thread in mr.threads]
            is_answered = all(are_bots(thread)[-1] for thread in threads)
            return is_answered and all(map(is_reviewed, project.mrs))

    env = gitlab.env | model.env | {"CR_SWEEP_SECONDS": 1}
    with Service(tmp_path / "service", env) as service:
        for action, match, is_carried_out in POINTS:
            server, killed, pids = gitlab, threading.Event(), service.processes()
            if schema := match.partition("model: ")[2]:
                server, match = model, lambda request, schema=schema: f'"{schema}"' in request.text

            def kill(_, killed=killed, fault="reset-after" if is_carried_out else "reset"):
                service.process.send_signal(signal.SIGKILL)
                killed.set()
                return fault

            with gitlab.lock:
                server.inject(kill, match)
                act(action)
            deliver()
            assert killed.wait(90), f"{action} made no request {match}\n{service.log}"
            service.process.wait()
            service.start(wait=False)
            service.wait_for(lambda pids=pids: not any(map(is_running, pids)))
            service.wait_for(service.is_healthy)
            deliver()
            service.wait_for(is_done)
        while late:
            deliver()
        service.settle()

    for mr in project.mrs:
        assert is_reviewed(mr) and len(summaries(mr)) == 1 and len(mr.threads) == faults[mr]
        for thread in mr.threads:
            assert are_bots(thread) == [True, False] * (len(are_bots(thread)) // 2) + [True]
    assert not gitlab.sent("DELETE "), "a double was posted, and then removed"


def are_bots(thread) -> list[bool]:
    return [note.author.bot for note in thread.notes if not note.system]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
