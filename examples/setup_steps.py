"""Runs long commands side by side, shows their progress, and resumes after an interruption."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shutil import rmtree

HEARTBEAT_SECONDS = 15
LOG_LINES_SHOWN = 5


class StepFailed(Exception):
    """Names the step, and quotes the end of its log."""


@dataclass(eq=False)
class Step:
    """A command. Its `result` appears only when it has succeeded, so a later run can resume."""

    label: str
    command: Sequence[str | Path]
    result: Path
    draft: Path | None = None  # what the command writes, which is then renamed to `result`
    needs: Sequence["Step"] = ()
    frees: Path | None = None  # a folder that nothing needs after this step
    variables: dict[str, str] = field(default_factory=dict)
    progress: Callable[[str], str] = lambda log: ""


def unfinished(goals: Sequence[Step]) -> list[Step]:
    """The goals that have no result yet, and the unfinished steps that they need."""
    steps: list[Step] = []
    for goal in goals:
        if not goal.result.exists():
            steps += [*unfinished(goal.needs), goal]
    return list(dict.fromkeys(steps))


def run_steps(steps: Sequence[Step], log_folder: Path) -> None:
    """Starts each step as soon as those that it needs are done. A failure stops them all."""
    waiting, running = list(steps), list[_RunningStep]()
    next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
    try:
        while waiting or running:
            pending = {*waiting, *(one.step for one in running)}
            for step in list(waiting):
                if pending.isdisjoint(step.needs):
                    waiting.remove(step)
                    running.append(_RunningStep(step, log_folder))
            time.sleep(0.2)
            running = [one for one in running if not one.finish_if_ended()]
            if time.monotonic() >= next_heartbeat:
                next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
                for one in running:
                    one.show_progress()
    finally:
        for one in running:
            one.stop()


class _RunningStep:
    def __init__(self, step: Step, log_folder: Path) -> None:
        self.step, self._started = step, time.monotonic()
        self._log = log_folder / f"{step.label.lower().replace(' ', '-')}.log"
        self._say("started")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                step.command,
                env=os.environ | step.variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def finish_if_ended(self) -> bool:
        step, cpu_before = self.step, _children_cpu_seconds()
        if (code := self._process.poll()) is None:
            return False
        # A child's time is added to the total at the moment when poll() collects it.
        cpu_seconds = _children_cpu_seconds() - cpu_before
        if code != 0 or not (step.draft or step.result).exists():
            raise StepFailed(f'"{step.label}" failed with code {code}. {log_ending(self._log)}')
        if step.draft:
            step.draft.rename(step.result)
        if step.frees:
            rmtree(step.frees)
        self._say(f"done in {self._elapsed()} ({cpu_seconds:.0f} s of CPU)")
        return True

    def show_progress(self) -> None:
        amount = self.step.progress(self._log.read_text(errors="replace"))
        self._say(f"{amount or 'running'} after {self._elapsed()}")

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _elapsed(self) -> str:
        return f"{time.monotonic() - self._started:.0f} s"

    def _say(self, text: str) -> None:
        print(f"  {self.step.label}: {text}", flush=True)


def log_ending(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()[-LOG_LINES_SHOWN:]
    return "\n    ".join((f"{log} ends:", *lines))


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
