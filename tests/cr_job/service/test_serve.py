"""The running service, driven by hooks and by CI jobs."""

import base64
import hmac
import json
import os
import signal
import socket
import threading
import time
from contextlib import contextmanager

import pytest

from cr_job.service.hooks import HookSecret
from cr_job.service.records import RETRY_SECONDS
from tests.servers.gitlab import DEVELOPER
from tests.servers.gitlab_git import GIT
from tests.servers.loopback import ALWAYS
from tests.service import SECRET, is_reviewed, summaries

SETTINGS = {"CR_WORKERS": "3", "CR_MODEL_CONCURRENCY": "2"}
FAULTY, SOUND = {"a.py": "share = total / count\n"}, {"a.py": "share = total / 2\n"}
GATED = {".review/config.yml": "fail_on: high\n"}


def ask(site, mr, token, **body):
    body = {"project_id": mr.project.id, "mr_id": mr.iid} | body
    return site.service.http.post("/api/review", json=body, headers={"JOB-TOKEN": token})


def job_token(mr):
    return mr.ci_variables()["CI_JOB_TOKEN"]


@contextmanager
def gitlab_held(site, match):
    """The next matching request waits until the block ends. Yields an event for its arrival."""
    arrived, released = threading.Event(), threading.Event()
    site.gitlab.inject(lambda _: (arrived.set(), released.wait(60)), match)
    try:
        yield arrived
    finally:
        released.set()


def test_a_hook_brings_a_review_and_a_fix_closes_its_thread(site):
    mr = site.project().open_mr(FAULTY)
    site.settle()
    [thread] = mr.threads
    assert "count may be zero" in thread.body and is_reviewed(mr)
    assert site.gitlab.sent(f"POST /{mr.project.path}.git/git-upload-pack")

    mr.push(SOUND)
    site.settle()
    assert is_reviewed(mr) and thread.resolved_by == site.gitlab.bot
    assert len(summaries(mr)) == 1


def test_a_project_that_takes_a_path_is_told_nothing_of_the_one_that_left(site):
    old = site.project()
    merged = old.open_mr(SOUND)
    merged.comment(old.member("lead"), "The launch partner's share is confidential", "a.py", 1)
    merged.merge()
    site.settle()
    path = old.path
    old.rename("acme/moved")
    new = site.project()
    new.rename(path)
    site.model.chats.clear()
    mr = new.open_mr(SOUND)
    site.settle()
    assert f"is that of project {old.id}" in summaries(mr)[0].body
    assert site.model.chats and not any("launch partner" in c.prompt for c in site.model.chats)
    mr.close()


def test_a_draft_is_reviewed_once_it_is_ready(site):
    mr = site.project().open_mr(FAULTY, draft=True)
    site.settle()
    assert not mr.notes
    mr.update(draft=False)
    site.settle()
    assert is_reviewed(mr)


def test_only_the_ids_of_a_payload_are_believed(site):
    outside = site.project(group="other", hooked=False).open_mr(FAULTY)
    inside = site.project(hooked=False).open_mr(FAULTY)
    for event in site.gitlab.hooks.take():
        lies = {"path_with_namespace": "acme/app", "git_http_url": f"{site.model.origin}/a.git"}
        event.payload["project"] |= lies
        event.payload["object_attributes"] |= {"state": "closed", "last_commit": {"id": "f" * 40}}
        assert event.send(site.service.hook_url, SECRET, system=True) == 200
    site.settle()
    assert is_reviewed(inside) and not outside.notes
    assert not site.gitlab.sent(f"/projects/{outside.project.id}/")
    assert not site.model.sent("a.git")


def test_the_reviewers_own_notes_start_nothing(site):
    before = site.service.metric("cr_runs_total")
    site.project().open_mr(FAULTY)
    site.settle()
    site.settle()
    assert site.service.metric("cr_runs_total") == before + 1


def test_a_push_during_a_run_gets_one_more_run_however_many_events(site):
    project, before = site.project(), site.service.metric("cr_runs_total")
    with gitlab_held(site, "POST .*/discussions$") as posting:
        mr = project.open_mr(FAULTY)
        assert posting.wait(60)
        for number in range(4):
            mr.push({"b.py": f"limit = {number}\n"})
        site.gitlab.hooks.flush()
        site.service.wait_for(lambda: not site.service.metric("cr_unfinished_tasks", task="read"))
        assert site.service.metric("cr_unfinished_tasks", task="run") == 1
    site.settle()
    assert is_reviewed(mr) and len(mr.threads) == 1
    assert site.service.metric("cr_runs_total") == before + 2


def test_small_changes_go_first_and_a_waiting_one_is_reviewed_at_its_newest_push(site):
    service, turns = site.service, threading.Semaphore(0)
    busy, large, small = (site.project() for _ in range(3))
    site.gitlab.inject(lambda _: turns.acquire(timeout=60), f"GET .*/{busy.id}/.*/diffs$", times=3)
    for _ in range(3):
        busy.open_mr(SOUND)
    service.wait_for(lambda: len(site.gitlab.sent(f"GET .*/{busy.id}/.*/diffs$")) == 3)
    large.open_mr({f"large{n}.py": f"size = {n}\n" for n in range(12)})
    mr = small.open_mr({"small.py": "first = 1\n"})
    mr.push({"small.py": "second = 2\n"})
    site.gitlab.hooks.flush()
    service.wait_for(lambda: service.metric("cr_unfinished_tasks", task="run") == 5)
    service.wait_for(lambda: service.metric("cr_unfinished_tasks") == 5)
    turns.release()
    service.wait_for(lambda: is_reviewed(large.mrs[0]))
    turns.release(2)
    first, second = (chat for chat in site.model.asked("Findings") if "a.py" not in chat.files)
    assert "second = 2" in first.prompt and "large0.py" in second.files


@pytest.mark.parametrize("request_", ["GET /{path}.git/", "GET .*/{id}/.*/diffs$"])
def test_one_projects_hanging_request_holds_up_no_other(site, request_):
    slow, other = site.project(), site.project()
    with gitlab_held(site, request_.format(path=slow.path, id=slow.id)) as arrived:
        slow.open_mr(SOUND)
        assert arrived.wait(60)
        mr = other.open_mr(FAULTY)
        site.service.wait_for(lambda: is_reviewed(mr))
        # Its first request is still unanswered, and it has not yet given up on it.
        [held] = site.gitlab.sent(request_.format(path=slow.path, id=slow.id))
        assert held.status is None and not slow.mrs[0].notes


def test_large_changes_leave_a_worker_for_small_ones(site):
    service, released, busy = site.service, threading.Event(), site.project()
    reading = f"GET .*/{busy.id}/.*/diffs$"
    site.gitlab.inject(lambda _: released.wait(60), reading, times=3)
    large = [busy.open_mr({f"large{n}.py": f"size = {n}\n" for n in range(21)}) for _ in range(3)]
    service.wait_for(lambda: len(site.gitlab.sent(reading)) >= 2)
    small = site.project().open_mr(FAULTY)
    try:
        service.wait_for(lambda: is_reviewed(small), seconds=30)
    finally:
        released.set()
    assert ask(site, large[2], job_token(large[2])).json()["exit_code"] == 0
    site.settle()
    assert all(map(is_reviewed, large))


def test_a_project_that_leaves_cr_projects_while_its_run_waits_is_not_reviewed(site):
    service, released, busy = site.service, threading.Event(), site.project()
    reading = f"GET .*/{busy.id}/.*/diffs$"
    site.gitlab.inject(lambda _: released.wait(60), reading, times=3)
    for _ in range(3):
        busy.open_mr(SOUND)
    service.wait_for(lambda: len(site.gitlab.sent(reading)) == 3)
    mr = site.project().open_mr(FAULTY)
    service.wait_for(lambda: service.metric("cr_unfinished_tasks", task="run") == 4)
    mr.project.rename("other/transferred")
    released.set()
    site.settle()
    assert not mr.notes


def test_all_reviews_together_keep_to_the_limit_on_model_requests(site):
    site.model.delay = 0.3
    mrs = [site.project().open_mr(FAULTY) for _ in range(3)]
    site.settle()
    assert all(map(is_reviewed, mrs)) and site.model.most_at_once == 2


def test_a_failed_review_is_tried_again_with_no_event(site):
    site.model.respond = lambda chat: "not JSON"
    mr = site.project().open_mr(FAULTY)
    site.service.wait_for(lambda: summaries(mr))
    assert not is_reviewed(mr)
    site.model.respond = site.model.review
    site.service.wait_for(lambda: is_reviewed(mr))


def test_events_during_an_outage_do_not_use_up_the_retries(site):
    site.model.respond = lambda chat: "not JSON"
    mr = site.project().open_mr(FAULTY)
    for number in range(len(RETRY_SECONDS) + 1):
        mr.update(title=f"Try {number}")
        site.settle()
    mr.close()
    assert "giving up" not in site.service.log


def test_a_review_with_no_mirror_says_so_and_is_made_again_once_git_works(site):
    site.gitlab.inject("403", GIT, times=ALWAYS)
    runs_before = site.service.metric("cr_runs_total")
    mr = site.project().open_mr(FAULTY)
    site.service.wait_for(lambda: is_reviewed(mr))
    assert "could not be fetched" in summaries(mr)[0].body and len(mr.threads) == 1
    asked = len(site.model.chats)
    site.service.wait_for(lambda: site.service.metric("cr_runs_total") >= runs_before + 2)
    assert len(site.model.chats) == asked

    site.gitlab.clear_faults()
    site.service.wait_for(lambda: "could not be fetched" not in summaries(mr)[0].body)
    assert is_reviewed(mr) and len(mr.threads) == 1


def test_an_event_that_came_while_gitlab_was_down_is_not_lost(site):
    project = site.project()
    site.gitlab.inject("500", f"GET .*/projects/{project.id}$", times=4)
    mr = project.open_mr(FAULTY)
    site.service.wait_for(lambda: is_reviewed(mr))


def test_broken_settings_take_the_place_of_an_earlier_pass(site):
    project = site.project()
    mr = project.open_mr(SOUND)
    site.settle()
    project.repo.commit({".review/config.yml": "fail_onn: high\n"})
    mr.push(FAULTY)
    site.settle()
    [summary] = summaries(mr)
    assert "fail_onn" in summary.body and "Clean" not in summary.body
    assert ask(site, mr, job_token(mr)).json()["exit_code"] in (2, 3)
    mr.close()


def test_a_crash_of_the_review_process_costs_only_time(site):
    project = site.project()
    with gitlab_held(site, f"GET .*/{project.id}/.*/diffs$") as reading:
        mr = project.open_mr(FAULTY)
        assert reading.wait(60)
        [leader] = [pid for pid in site.service.processes()[1:] if os.getpgid(pid) == pid]
        os.kill(leader, signal.SIGKILL)
    site.service.wait_for(lambda: is_reviewed(mr))
    assert len(mr.threads) == 1


def test_a_run_leaves_no_connection_to_gitlab_open(site):
    mr = site.project().open_mr(FAULTY)
    site.settle()
    requests = site.gitlab.sent(f"/projects/{mr.project.id}/.*/discussions$")
    site.service.wait_for(lambda: all(one.connection.fileno() < 0 for one in requests), seconds=10)
    assert requests


def test_a_job_gets_the_exit_code_and_the_report_and_its_retry_sees_a_dismissal(site):
    project = site.project(GATED, hooked=False)
    mr = project.open_mr(FAULTY)
    answer = ask(site, mr, job_token(mr)).json()
    assert answer["exit_code"] == 1 and answer["review"]["head_sha"] == mr.head
    assert [one["message"] for one in answer["review"]["findings"]] == ["count may be zero."]

    reviewer = project.member("reviewer", DEVELOPER)
    mr.threads[0].reply(reviewer, "False positive: count is at least 1.")
    mr.threads[0].resolve(reviewer)
    assert ask(site, mr, job_token(mr)).json()["exit_code"] == 0


def test_a_job_of_an_earlier_push_does_not_pass_on_a_later_ones_review(site):
    mr = site.project(GATED, hooked=False).open_mr(FAULTY)
    token = job_token(mr)
    mr.push(SOUND)
    assert ask(site, mr, token).json()["exit_code"] == 3


def test_a_job_token_opens_only_its_own_merge_request(site):
    project = site.project(hooked=False)
    own, sibling = project.open_mr(SOUND), project.open_mr(FAULTY)
    foreign = site.project(hooked=False).open_mr(FAULTY)
    outside = site.project(group="other", hooked=False).open_mr(FAULTY)
    token = job_token(own)
    assert ask(site, own, token).status_code == 200
    assert [ask(site, mr, token).status_code for mr in (sibling, foreign)] == [403, 403]
    assert ask(site, outside, job_token(outside)).status_code == 403
    assert ask(site, own, "made-up").status_code == 401
    assert ask(site, own, site.gitlab.token).status_code == 401
    assert ask(site, own, token, mr_id="1 OR 1").status_code == 400
    site.gitlab.tokens[token].job.status = "success"
    assert ask(site, own, token).status_code == 401
    assert not (sibling.notes or foreign.notes or outside.notes)


@pytest.mark.parametrize(
    ("secret", "body", "status"),
    [
        (None, "{}", 401),
        ("wrong", "{}", 401),
        (SECRET, "{", 400),
        (SECRET, "[]", 400),
        (SECRET, "[" * 100_000, 400),
        (SECRET, '{"object_kind": "note", "merge_request": {"iid": "../1"}}', 400),
        (SECRET, '{"object_kind": "note", "project_id": 1, "issue": {"iid": 1}}', 200),
        (SECRET, '{"event_name": "user_create", "user": "anything"}', 200),
    ],
    ids=range(8),
)
def test_what_is_no_merge_request_event_queues_nothing(site, secret, body, status):
    before = site.service.metric("cr_hooks_total", result="queued")
    headers = {"X-Gitlab-Token": secret} if secret else {}
    assert site.service.http.post("/hook", content=body, headers=headers).status_code == status
    assert site.service.metric("cr_hooks_total", result="queued") == before


@pytest.mark.parametrize("path", ["/hook", "/api/review"])
def test_an_oversize_body_is_refused_before_it_is_sent(site, path):
    head = f"POST {path} HTTP/1.1\r\nHost: a\r\nX-Gitlab-Token: {SECRET}\r\nJOB-TOKEN: a\r\n"
    with socket.create_connection(("127.0.0.1", site.service.port), timeout=5) as connection:
        connection.sendall(f"{head}Content-Length: {10**9}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_undeclared_size_is_cut_off(site):
    answer = site.service.http.post(
        "/api/review", content=iter([b" " * 5000]), headers={"JOB-TOKEN": "a"}
    )
    assert answer.status_code == 413


def test_a_signature_holds_for_its_own_body_and_for_minutes():
    key, body = b"k" * 32, json.dumps({"object_kind": "note"}).encode()
    secret = HookSecret("whsec_" + base64.b64encode(key).decode())

    def signed(at):
        signature = hmac.digest(key, f"id-1.{at:.0f}.".encode() + body, "sha256")
        return {
            "webhook-id": "id-1",
            "webhook-timestamp": f"{at:.0f}",
            "webhook-signature": f"v1,older v1,{base64.b64encode(signature).decode()}",
        }

    assert secret.has_signed(signed(time.time()), body)
    assert not secret.has_signed(signed(time.time()), body + b" ")
    assert not secret.has_signed(signed(time.time() - 3600), body)
    assert not HookSecret(SECRET).may_have_signed(signed(time.time()))
