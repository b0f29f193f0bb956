"""The service as it is shipped: the templates that ask it, and what the chart and Compose run."""

import json

import pytest
import yaml

from tests.servers.gitlab_pipelines import add_pipeline
from tests.service import SECRET, Service, is_reviewed
from tests.stack.chart import CHART, ONE_GPU, containers, environment, of_kind, render
from tests.stack.compose import DOTENV, compose
from tests.stack.pipeline import configured, documented, gitlab_ci_local, including, run_pipeline

pytestmark = pytest.mark.stack

ON = "--set=service.projects={acme}"
FAULT = {"app.py": "def total(prices):\n    return sum(prices[1:])\n"}


def asking(kind: str, url: str) -> dict[str, str]:
    example = documented("docs/gitlab-setup.md", kind, "review.example.com")
    return configured(json.loads(json.dumps(example).replace("https://review.example.com", url)))


@pytest.mark.parametrize("kind", ["component:", "project:"])
def test_a_job_with_no_variable_gets_the_verdict_and_reports(repo, gitlab, model, tmp_path, kind):
    model.plant("prices[1:]", "high", "The first price is left out.")
    with Service(tmp_path, gitlab.env | model.env) as service:
        repo.commit(asking(kind, service.url) | {".review/config.yml": "fail_on: high\n"})
        mr = gitlab.add_project(repo).open_mr(FAULT)

        def job():
            return run_pipeline(mr.checkout(tmp_path / mr.head), mr.ci_variables(), "code-review")

        failed = job()
        assert (failed.result, failed.report["head_sha"]) == ("FAIL", mr.head)
        assert (
            "The first price is left out" in (failed.artifacts / "cr-report/index.html").read_text()
        )
        assert len(mr.threads) == 1
        mr.push({"app.py": "def total(prices):\n    return sum(prices)\n"})
        assert job().result == "PASS"
        add_pipeline(mr, "failed")
        waiter = run_pipeline(mr.checkout(tmp_path / "wait"), mr.ci_variables(), "branch-pipeline")
        assert waiter.result == "FAIL" and "has not passed" in waiter.log


@pytest.mark.parametrize("service", ["", "https://review.example.com", "$REVIEW_URL"])
def test_only_a_job_that_asks_the_service_has_no_checkout(repo, service):
    repo.commit(including(review={"service": service}))
    repo.git("remote", "add", "origin", "http://127.0.0.1:1/acme/app.git")
    job = yaml.safe_load(gitlab_ci_local("--preview", cwd=repo.path).stdout)["code-review"]
    assert job["variables"].get("GIT_STRATEGY") == ("none" if service else None)


@pytest.mark.parametrize("source", ["chart", "compose"])
def test_the_service_reviews_with_the_shipped_settings(repo, gitlab, model, tmp_path, source):
    if source == "chart":
        pod = containers(render(ONE_GPU, ON, f"--set=gitlab.url={gitlab.url}"))["service"]
        secret = {"gitlab-token": gitlab.token, "hook-secret": SECRET, "milvus-password": "p"}
        command, variables = pod["command"], environment(pod, secret)
    else:
        given = DOTENV | gitlab.env | {"CR_PROJECTS": "acme", "CR_HOOK_SECRET": SECRET}
        service = json.loads(compose(given).stdout)["services"]["service"]
        command, variables = service["entrypoint"] + service["command"], service["environment"]
    assert command == ["cr-job", "serve", "--host=0.0.0.0", "--port=8080"]
    # These name the other containers and the volumes.
    own = {
        k: v for k, v in variables.items() if not k.startswith(("XDG_", "CR_KB", "CR_MODEL_URL"))
    }
    repo.commit({"README.md": "Shop\n"})
    project = gitlab.add_project(repo)
    with Service(tmp_path, own | model.env) as running:
        gitlab.hooks.add(running.hook_url, SECRET, project)
        mr = project.open_mr(FAULT)
        running.wait_for(lambda: is_reviewed(mr))


def admitted(manifests, name="cr-service"):
    [policy] = [p for p in of_kind(manifests, "NetworkPolicy") if p["metadata"]["name"] == name]
    return policy["spec"]["ingress"][0].get("from")


def test_it_is_off_and_then_closed_until_it_is_opened():
    assert "service" not in containers(render())
    assert render(ONE_GPU, "--set=service=null") == render(), "as with an older release's values"
    closed = render(ONE_GPU, ON)
    assert {service["spec"]["type"] for service in of_kind(closed, "Service")} == {"ClusterIP"}
    assert not of_kind(closed, "Ingress") and len(admitted(closed)) == 2
    for server in ("cr-vllm", "cr-milvus"):
        assert '"service"' in json.dumps(admitted(closed, server))
    assert admitted(render(ONE_GPU, ON, "--set=service.type=NodePort")) is None


def test_replicas_share_postgres_and_the_ingress_keeps_the_metrics_in():
    manifests = render(CHART / "ci" / "service-values.yaml")
    [ingress] = of_kind(manifests, "Ingress")
    paths = {one["path"]: one["pathType"] for one in ingress["spec"]["rules"][0]["http"]["paths"]}
    assert {"/hook", "/api/review"} <= paths.keys() and "/metrics" not in paths
    assert set(paths.values()) == {"Exact"}
    secret = {"gitlab-token": "t", "milvus-password": "p", "queue-url": "postgresql://db/queue"}
    variables = environment(containers(manifests)["service"], secret)
    assert variables["CR_QUEUE_URL"] == secret["queue-url"]
    assert variables["CR_PROJECTS"] == "shop,payments/*,!shop/legacy"
    assert not of_kind(manifests, "PersistentVolumeClaim")
