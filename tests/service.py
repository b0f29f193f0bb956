"""`cr-job serve` as a real process on a free port of 127.0.0.1.

with Service(folder, gitlab.env | model.env) as service:     # CR_PROJECTS is acme/*
    gitlab.hooks.add(service.hook_url, SECRET, project)
    service.wait_for(lambda: is_reviewed(mr))
    service.kill(); service.start()                          # on the same port and queue
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from cr_job.threads.ledger import read_ledger

SECRET = "a-hook-secret-for-tests"
WAIT_SECONDS = 120


class Service:
    def __init__(self, folder: Path, env: dict) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url, self.folder = f"http://127.0.0.1:{self.port}", folder
        self.hook_url = f"{self.url}/hook"
        self.env = {
            "CR_PROJECTS": "acme/*",
            "CR_HOOK_SECRET": SECRET,
            "CR_LEARN_AT": "off",
            "CR_SWEEP_SECONDS": "3600",
            "XDG_DATA_HOME": folder / "data",
            "XDG_CACHE_HOME": _own_cache(folder / "cache"),
        } | env
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_) -> None:
        self.kill()
        self.http.close()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def start(self, wait=True) -> None:
        variables = os.environ | self.env
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("cr-job"), "serve", "--port", str(self.port)],
                env={name: str(value) for name, value in variables.items() if value is not None},
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_for(self.is_healthy)

    def kill(self, how=signal.SIGKILL) -> int:
        """Only the main process: the others must end by themselves."""
        self.process.send_signal(how)
        return self.process.wait(WAIT_SECONDS)

    def is_healthy(self) -> bool:
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False

    def wait_for(self, condition, seconds=WAIT_SECONDS, pause=0.05):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self.process.poll() is None, f"the service ended:\n{self.log}"
            assert time.monotonic() < deadline, f"it did not happen:\n{self.log[-5000:]}"
            time.sleep(pause)
        return result

    def metric(self, name: str, **labels) -> float:
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def settle(self) -> None:
        """Until nothing that it has been told of is left to do."""
        self.wait_for(lambda: not self.metric("cr_unfinished_tasks"))

    def processes(self) -> list[int]:
        """The main one and all below it."""
        found = [self.process.pid]
        for pid in found:
            with suppress(OSError):  # it has ended
                for listing in Path(f"/proc/{pid}/task").glob("*/children"):
                    found += map(int, listing.read_text().split())
        return found


def summaries(mr) -> list:
    return [note for note in mr.comments if "<!-- cr-job:ledger" in note.body]


def is_reviewed(mr) -> bool:
    """Whether the summary holds a complete review of the present head."""
    with mr.project.server.lock:
        ledger = (found := summaries(mr)) and read_ledger(found[0].body)
    review = ledger and ledger.review
    return bool(review) and (review.head_sha, review.status) == (mr.head, "complete")


def _own_cache(folder: Path) -> Path:
    """With mirrors of its own, and the embedding model that was exported once for all."""
    shared = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "cr-job" / "models-1"
    shared.mkdir(parents=True, exist_ok=True)
    (folder / "cr-job").mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "cr-job" / shared.name).symlink_to(shared)
    return folder
