"""What the model server's state and settings mean for a job on a merge request."""

import time

from cr_core.runtime.patience import TRIES
from tests.servers.loopback import ALWAYS


def test_the_job_waits_for_the_model_until_its_own_deadline(mr, model, job):
    model.inject("503", "chat", times=14)  # longer than the wait without a deadline
    assert job(mr, deadline=time.monotonic() + 3600).status == "complete"


def test_a_finished_review_stands_without_waiting_for_the_model(reviewed, model, job):
    model.requests.clear()
    model.inject("503", times=ALWAYS)
    assert job(reviewed, deadline=time.monotonic() + 3600).status == "complete"
    assert len(model.requests) == TRIES


def test_other_request_fields_make_the_review_stale(reviewed, model, job):
    for is_new in (True, False):
        model.chats.clear()
        assert job(reviewed, settings={"model_extra_body": {"top_k": 5}}).exit_code == 1
        assert [chat.body["top_k"] for chat in model.asked("Findings")] == [5] * is_new
    assert len(reviewed.threads) == 1


def test_a_local_review_is_stale_too(repo, model, cli):
    repo.commit()
    repo.branch("feature")
    repo.commit({"a.py": "x = 1\n"})
    for extra in (None, '{"top_k": 5}', '{"top_k": 5}'):
        env = model.env | {"CR_MODEL_EXTRA_BODY": extra, "CR_KB_SNAPSHOTS": "false"}
        assert cli("cr-job", "review", cwd=repo.path, env=env).returncode == 0
    assert [chat.body.get("top_k") for chat in model.asked("Findings")] == [None, 5]
