"""`cr-job review` in a pipeline, with CR_SERVICE_URL. tests/stack/ has it ask the real service."""

import json
import threading

import pytest

from cr_job.domain.review import Finding, Review, Step
from tests.servers.loopback import ALWAYS, Response, Server

HEAD = "a" * 40
PIPELINE = {
    "CI_MERGE_REQUEST_PROJECT_ID": "7",
    "CI_MERGE_REQUEST_IID": "12",
    "CI_JOB_TOKEN": "token-of-the-job",
    "CI_COMMIT_SHA": HEAD,
}


def finding(**fields):
    place = {"file": "a.py", "line": 1, "end_line": 1, "quote": "x = 1"}
    return Finding(
        severity="high", category="bug", message="No", detector="model", **place | fields
    )


def answer(**fields) -> Response:
    fixed = {"review_id": "r", "timestamp": "2026-01-01T00:00:00Z", "input_diff_hash": "h"}
    review = Review(**fixed | {"model": "m", "status": "complete", "head_sha": HEAD} | fields)
    return Response({"exit_code": review.exit_code, "review": review.model_dump(mode="json")})


@pytest.fixture
def service():
    with Server() as server:
        yield server


@pytest.fixture
def ask(cli, service):
    def ask(*flags, **env):
        variables = PIPELINE | {"CR_SERVICE_URL": service.origin} | env
        result = cli("cr-job", "review", "--json=-", *flags, env=variables)
        result.report = result.stdout and json.loads(result.stdout)
        return result

    return ask


def test_it_waits_through_a_restart_and_writes_the_reports(service, ask, tmp_path):
    for nth, fault in enumerate([Response({}, 202), "reset", "503"], start=1):
        service.inject(fault, nth=nth)
    service.inject(answer(fail_on="high", findings=[finding()]), nth=4)
    result = ask("--sarif=out.sarif")
    assert (result.returncode, result.report["findings"][0]["message"]) == (1, "No")
    assert "a.py" in (tmp_path / "out.sarif").read_text()
    asked = service.requests[-1]
    assert (asked.path, asked.json) == ("/api/review", {"project_id": 7, "mr_id": 12})
    assert asked.headers["JOB-TOKEN"] == "token-of-the-job"


def test_a_job_that_starts_while_the_service_is_down(service, ask):
    service.stop()
    later = []

    def start():
        later.append(Server(port=int(service.origin.rpartition(":")[2])))
        later[0].inject(answer(), times=ALWAYS)

    threading.Timer(2, start).start()
    assert ask().returncode == 0
    later[0].stop()


@pytest.mark.parametrize("head", ["b" * 40, None])
def test_a_review_of_another_commit_never_passes(service, ask, head):
    service.inject(answer(head_sha=head))
    result = ask()
    assert (result.returncode, result.report["head_sha"]) == (3, None)


def test_a_merged_result_goes_by_the_branchs_head(service, ask):
    service.inject(answer())
    assert ask(CI_COMMIT_SHA="c" * 40, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=HEAD).returncode == 0


def test_time_runs_out(service, ask):
    service.inject(Response({}, 202), times=ALWAYS)
    result = ask("--deadline=1")
    assert result.returncode == 3 and "time ran out" in result.stdout


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({}, 0),
        ({"findings": [finding()]}, 1),
        ({"findings": [finding(verdict="unsure")]}, 3),
        ({"steps": [Step(name="select", status="skipped", cause="a draft")]}, 3),
        ({"fail_on": "low"}, 2),
    ],
    ids=["clean", "gates", "not settled", "skipped", "would lower the gate"],
)
def test_the_jobs_own_gate(service, ask, fields, code):
    service.inject(answer(**fields))
    assert ask("--fail-on=high").returncode == code


def test_flags_that_the_service_cannot_honour(service, ask):
    result = ask("--depth=deep", "--dry-run")
    assert result.returncode == 2 and "--depth, --dry-run cannot" in result.stderr
    assert not service.requests


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response({"error": "not in CR_PROJECTS"}, 403), "not in CR_PROJECTS"),
        (Response(b"<html>Sign in</html>"), "does not answer as the review service"),
        (Response(b"", 307, {"Location": "/elsewhere"}), "is CR_SERVICE_URL"),
    ],
)
def test_a_refusal_is_named(service, ask, response, cause):
    service.inject(response)
    result = ask()
    assert result.returncode == 2 and cause in result.stderr and len(service.requests) == 1
