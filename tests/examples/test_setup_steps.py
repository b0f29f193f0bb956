"""The runner behind the demo's set-up."""

import os
import sys

import pytest

from examples import setup_steps
from examples.setup_steps import Step, StepFailed, run_steps, unfinished


@pytest.fixture
def step(tmp_path):
    def make(name, code="draft.touch()", **fields):
        """`code` is Python, and `draft` is the file that it should write."""
        draft = tmp_path / f"{name}.part"
        start = f"import os, pathlib, sys, time; draft = pathlib.Path({str(draft)!r})\n"
        return Step(name, [sys.executable, "-c", start + code], tmp_path / name, draft, **fields)

    return make


def test_a_step_waits_for_what_it_needs_and_frees_it(step, tmp_path, capsys):
    weights = step("weights", "time.sleep(0.5); draft.mkdir(); (draft / 'a').write_text('1')")
    convert = step(
        "convert",
        "draft.write_text((draft.parent / 'weights/a').read_text())",
        needs=[weights],
        frees=weights.result,
    )
    run_steps(unfinished([convert]), tmp_path)
    assert convert.result.read_text() == "1" and not weights.result.exists()
    assert "convert: done in" in capsys.readouterr().out
    assert unfinished([convert]) == []


def test_a_failed_step_leaves_no_result_and_a_later_run_resumes_there(step, tmp_path):
    first = step("first")
    second = step("second", "draft.touch(); sys.exit('disk full')", needs=[first])
    with pytest.raises(StepFailed, match=r'(?s)"second" failed with code 1.*disk full'):
        run_steps(unfinished([second]), tmp_path)
    assert unfinished([second]) == [second]


def test_a_command_that_writes_nothing_has_failed(step, tmp_path):
    with pytest.raises(StepFailed):
        run_steps([step("idle", "pass")], tmp_path)


def test_a_step_that_two_need_runs_once(step):
    shared = step("shared")
    one, other = step("one", needs=[shared]), step("other", needs=[shared])
    assert unfinished([one, other]) == [shared, one, other]


def test_a_failure_stops_the_steps_beside_it(step, tmp_path):
    slow = step("slow", "print(os.getpid(), flush=True); draft.touch(); time.sleep(600)")
    wait = "while not draft.with_name('slow.part').exists(): time.sleep(0.05)"
    with pytest.raises(StepFailed):
        run_steps([slow, step("failing", wait)], tmp_path)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "slow.log").read_text()), 0)


def test_a_long_step_shows_its_progress(step, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(setup_steps, "HEARTBEAT_SECONDS", 0)
    code = "print('half', flush=True); time.sleep(1); draft.touch()"
    run_steps([step("long", code, progress=str.strip)], tmp_path)
    assert "long: half after" in capsys.readouterr().out
