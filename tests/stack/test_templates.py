"""What a job's outcome means for the merge request, and whether GitLab would take the YAML."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.servers.loopback import ALWAYS
from tests.stack.pipeline import COMPONENTS, TEMPLATES, gitlab_ci_local, including, review
from tests.stack.programs import ROOT, run, tool

pytestmark = pytest.mark.stack

STACK_JOB = "tests/stack/gitlab-ci.yml"
GATE = {".review/config.yml": "fail_on: high\ndepth: fast\n"}
FAULT = {"app.py": "def total(prices):\n    return sum(prices[1:])\n"}


def reviewed(repo, gitlab, model, tmp_path, files, inputs, **variables):
    repo.commit(including(review=inputs) | files)
    mr = gitlab.add_project(repo).open_mr(FAULT)
    model.plant("prices[1:]", "high", "The first price is left out.")
    return mr, review(mr, tmp_path / "job", model.env | variables)


def test_unset_inputs_leave_the_teams_settings_in_charge(repo, gitlab, model, tmp_path):
    mr, job = reviewed(repo, gitlab, model, tmp_path, GATE, {})
    assert (job.name, job.result) == ("code-review", "FAIL")
    assert (job.report["fail_on"], job.report["depth"]) == ("high", "fast")
    assert len(mr.threads) == 1
    [issue] = json.loads((job.artifacts / "cr-report" / "codequality.json").read_text())
    assert issue["location"]["path"] == "app.py"
    assert "The first price is left out" in (job.artifacts / "cr-report" / "index.html").read_text()


def test_inputs_and_variables_override_the_usual_settings(repo, gitlab, model, tmp_path):
    inputs = {"fail-on": "never", "depth": "standard", "job-name": "second-look"}
    extra = '{"top_k": 5, "priority": null}'
    _, job = reviewed(repo, gitlab, model, tmp_path, GATE, inputs, CR_MODEL_EXTRA_BODY=extra)
    assert {(chat.body["top_k"], "priority" in chat.body) for chat in model.chats} == {(5, False)}
    assert (job.name, job.result) == ("second-look", "PASS")
    assert (job.report["fail_on"], job.report["depth"]) == ("never", "standard")


@pytest.mark.parametrize(
    ("files", "inputs", "result"),
    [({}, {}, "WARN"), (GATE, {}, "FAIL"), ({}, {"fail-on": "critical"}, "FAIL")],
    ids=["no gate", "the team's gate", "the input's gate"],
)
def test_an_incomplete_review_passes_no_gate(repo, gitlab, model, tmp_path, files, inputs, result):
    model.inject("500", "POST .*/completions", times=ALWAYS)
    _, job = reviewed(repo, gitlab, model, tmp_path, files, inputs)
    assert (job.result, job.report["status"]) == (result, "incomplete")


def test_a_gate_that_could_not_be_read_is_not_passed(repo, gitlab, model, tmp_path):
    gitlab.inject("500", "GET .*/merge_requests/", times=ALWAYS)
    forged = {"cr-report/review.json": '{"fail_on": "never"}'}
    _, job = reviewed(repo, gitlab, model, tmp_path, GATE | forged, {})
    assert job.result == "FAIL"


def test_an_input_does_not_pass_an_incomplete_review_under_a_locked_gate(
    repo, gitlab, model, tmp_path
):
    (policy := tmp_path / "policy").mkdir()
    (policy / "config.yml").write_text("fail_on: high\nlocked: fail_on\n")
    model.inject("500", "POST .*/completions", times=ALWAYS)
    _, job = reviewed(
        repo, gitlab, model, tmp_path, {}, {"fail-on": "never"}, CR_POLICY=str(policy)
    )
    assert (job.result, job.report["fail_on"]) == ("FAIL", "high")


def test_a_wrong_input_is_refused_before_any_job(repo):
    repo.commit(including(review={"fail-on": "high; id"}))
    repo.git("remote", "add", "origin", "http://127.0.0.1:1/acme/app.git")
    result = gitlab_ci_local("--list", cwd=repo.path, check=False)
    assert result.returncode and "fail-on" in result.stdout + result.stderr


def expanded(repo, files) -> str:
    repo.commit(files)
    repo.git("remote", "add", "origin", "http://127.0.0.1:1/acme/app.git")
    return gitlab_ci_local(
        "--preview", "--variable=CI_SERVER_VERSION_MAJOR=19", cwd=repo.path
    ).stdout


def check_schema(option: str, documents: dict[str, str], folder: Path, check=True):
    paths = [folder / f"{number}-{Path(name).name}" for number, name in enumerate(documents)]
    for path, text in zip(paths, documents.values(), strict=True):
        path.write_text(text)
    checker = Path(sys.executable).with_name("check-jsonschema")
    return run(checker, option, "--regex-variant=nonunicode", *paths, check=check)


def test_the_templates_fit_gitlabs_schema(repo, tmp_path):
    documents = {name: text.split("\n---\n")[0] for name, text in TEMPLATES.items()}
    documents["expanded.yml"] = expanded(repo, including())
    assert "cr-job review" in documents["expanded.yml"]
    check_schema("--builtin-schema=vendor.gitlab-ci", documents, tmp_path)


def test_this_projects_pipeline_fits_gitlabs_schema(repo, tmp_path):
    own = {name: (ROOT / name).read_text() for name in (".gitlab-ci.yml", STACK_JOB)}
    whole = expanded(repo, TEMPLATES | own)
    assert all(text in whole for text in ("cr-job review", "kb-builder refresh", "make test-stack"))
    check_schema("--builtin-schema=vendor.gitlab-ci", own | {"expanded.yml": whole}, tmp_path)


def test_the_plain_includes_and_this_projects_pipeline_fit_gitlab_15_4(tmp_path):
    schema = f"--schemafile={tool('schema/check_jsonschema/builtin_schemas/vendor/gitlab-ci.json')}"
    plain = {name: text for name, text in TEMPLATES.items() if name not in COMPONENTS}
    # The schema does not look inside hidden jobs.
    shown = {name: re.sub(r"(?m)^\.(?=.*:$)", "", text) for name, text in plain.items()}
    check_schema(schema, shown | {"own.yml": (ROOT / ".gitlab-ci.yml").read_text()}, tmp_path)
    assert not any("$[[" in text or "CI_SERVER_FQDN" in text for text in plain.values())
    newer = {STACK_JOB: (ROOT / STACK_JOB).read_text()}
    assert check_schema(schema, newer, tmp_path, check=False).returncode == 1
