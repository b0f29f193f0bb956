"""What the chart and compose.yml would run, against the programs that would run it."""

import json
import re
import sys
from pathlib import Path

import pytest

from cr_job.app.vllm_server import DEFAULT_MODEL, ENVIRONMENT, LARGE_MODEL, vllm_arguments
from tests.stack.chart import (
    CHART,
    EXAMPLES,
    ONE_GPU,
    containers,
    environment,
    helm,
    of_kind,
    render,
)
from tests.stack.compose import DOTENV, compose
from tests.stack.programs import free_port, listens, run, serving, tool

pytestmark = pytest.mark.stack

SECRET = {"model-key": DOTENV["CR_MODEL_KEY"], "milvus-password": DOTENV["MILVUS_PASSWORD"]}
PARSE_WITH_VLLM = """
import json, sys
from vllm import envs
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.utils.argparse_utils import FlexibleArgumentParser

parser, command = FlexibleArgumentParser(), ServeSubcommand()
command.subparser_init(parser.add_subparsers(dest="subparser"))
for arguments, variables in json.load(sys.stdin):
    command.validate(parser.parse_args(arguments))
    unknown = {name for name in variables if name.startswith("VLLM_")} - set(dir(envs))
    assert not unknown, unknown
"""


@pytest.fixture(scope="module")
def services():
    return json.loads(compose(DOTENV).stdout)["services"]


def test_vllm_gets_the_flags_of_serve_model_everywhere(services):
    expected = [*vllm_arguments(DEFAULT_MODEL, 8000), "--tensor-parallel-size=1"]
    pod = containers(render())["vllm"]
    assert pod["args"] == ["vllm", *expected]
    assert services["vllm"]["command"] == [
        flag.replace("--host=127.0.0.1", "--host=0.0.0.0") for flag in expected
    ]
    assert ENVIRONMENT.items() <= environment(pod, SECRET).items()


def test_the_larger_model_gets_the_same_flags_everywhere():
    expected = [*vllm_arguments(LARGE_MODEL, 8000), "--tensor-parallel-size=1"]
    pod = containers(render(ONE_GPU, "--values", CHART / "values-48gb.yaml"))["vllm"]
    service = json.loads(compose(DOTENV | {"MODEL": LARGE_MODEL}).stdout)["services"]["vllm"]
    assert pod["args"] == ["vllm", *expected]
    assert set(service["command"]) ^ set(expected) == {"--host=127.0.0.1", "--host=0.0.0.0"}


def test_extra_request_fields_reach_the_refresh_unchanged(tmp_path):
    extra = '{"priority": null, "chat_template_kwargs": {"user": "审查, #1: \\"a\\""}}'
    (tmp_path / "values.json").write_text(json.dumps({"vllm": {"extraBody": extra}}))
    pod = containers(render(ONE_GPU, "--values", tmp_path / "values.json"))["refresh"]
    services = json.loads(compose(DOTENV | {"CR_MODEL_EXTRA_BODY": extra}).stdout)["services"]
    assert environment(pod, SECRET | {"gitlab-token": "t"})["CR_MODEL_EXTRA_BODY"] == extra
    assert services["refresh"]["environment"]["CR_MODEL_EXTRA_BODY"] == extra


def test_compose_runs_the_same_servers_as_the_chart(services):
    pods = containers(render())
    for name in ("vllm", "milvus"):
        variables = environment(pods[name], SECRET)
        variables.pop("ETCD_ENDPOINTS", None)  # a pod's containers share an address
        assert variables.items() <= services[name]["environment"].items()
    for name in ("vllm", "milvus", "etcd", "gateway"):
        assert pods[name]["image"] == services[name]["image"]
    assert pods["gateway"]["command"] == services["gateway"]["entrypoint"]


def test_only_milvus_can_reach_etcd(services):
    assert "--listen-client-urls=http://127.0.0.1:2379" in containers(render())["etcd"]["command"]
    joined = {name for name, service in services.items() if "etcd" in service.get("networks", ())}
    assert joined == {"etcd", "milvus"} and list(services["etcd"]["networks"]) == ["etcd"]


@pytest.mark.parametrize("source", ["chart", "compose"])
def test_etcd_takes_up_the_data_of_the_embedded_one(services, tmp_path, source):
    is_chart = source == "chart"
    _, *flags = (
        containers(render())["etcd"]["command"] if is_chart else services["etcd"]["entrypoint"]
    )
    port, peer = free_port(), f"http://127.0.0.1:{free_port()}"
    url = f"http://127.0.0.1:{port}"
    here = [re.sub(r"http://\S+", url, f.replace("/var/lib/milvus", str(tmp_path))) for f in flags]
    # As earlier releases had Milvus start it: ETCD_DATA_DIR, and the default name.
    embedded = [f"--data-dir={tmp_path}/etcd", f"--listen-client-urls={url}"]
    embedded.append(f"--advertise-client-urls={url}")

    def ask(flags, *request):
        server = (tool("cluster/bin/etcd"), f"--listen-peer-urls={peer}", *flags)
        with serving(*server, log=tmp_path / "log", ready=lambda: listens(port)):
            return run(tool("cluster/bin/etcdctl"), f"--endpoints={url}", *request).stdout

    ask(embedded, "put", "by-dev/meta/collection", "kept")
    assert ask(here, "get", "by-dev/meta/collection").split()[1:] == ["kept"]


def test_vllms_own_parser_accepts_every_example(services):
    pods = [pod for values in EXAMPLES if (pod := containers(render(values)).get("vllm"))]
    cases = [(pod["args"][1:], list(environment(pod, SECRET))) for pod in pods]
    cases.append((services["vllm"]["command"], list(services["vllm"]["environment"])))
    assert len(cases) == 3
    python = tool("vllm/bin/python")
    run(python, "-c", PARSE_WITH_VLLM, input=json.dumps(cases), env={"HF_HUB_OFFLINE": "1"})


def test_only_the_gateway_and_milvus_itself_can_be_reached(services):
    for values in EXAMPLES:
        manifests = [one for one in render(values) if one["metadata"]["name"] != "cr-service"]
        for service in of_kind(manifests, "Service"):
            assert [port["targetPort"] for port in service["spec"]["ports"]] in (
                ["gateway"],
                ["grpc"],
            )
        policies = of_kind(manifests, "NetworkPolicy")
        assert len(policies) == len(of_kind(manifests, "StatefulSet"))
        for policy in policies:
            [rule] = policy["spec"]["ingress"]
            assert rule["from"] and rule["ports"] in ([{"port": 8080}], [{"port": 19530}])
    default = render()
    assert {service["spec"]["type"] for service in of_kind(default, "Service")} == {"ClusterIP"}
    assert not of_kind(default, "Ingress", "Secret")
    published = {
        (name, port["host_ip"], port["target"])
        for name, service in services.items()
        for port in service.get("ports", ())
    }
    ports = {"gateway": 8080, "milvus": 19530, "service": 8080}
    assert published == {(name, "127.0.0.1", port) for name, port in ports.items()}


def test_offline_servers_can_only_look_up_names():
    for policy in of_kind(render(ONE_GPU, "--set=vllm.offline=true"), "NetworkPolicy"):
        assert {port["port"] for rule in policy["spec"]["egress"] for port in rule["ports"]} == {53}


@pytest.mark.parametrize(("name", "key"), [("vllm", "model-key"), ("milvus", "milvus-password")])
def test_a_server_does_not_start_with_an_empty_credential(name, key):
    pod = containers(render())[name]
    command = [*pod.get("command", ()), *pod["args"]]
    result = run(*command, env=environment(pod, SECRET | {key: ""}), check=False)
    assert result.returncode and f"{key} is empty" in result.stderr


@pytest.mark.parametrize("name", DOTENV)
def test_compose_has_no_default_credential_or_image(name):
    result = compose(DOTENV | {name: ""}, check=False)
    assert result.returncode and f"set {name}" in result.stderr


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("vllm.replica=2", "replica"),
        ("vllm.extraBody=top_k", "/vllm/extraBody"),
        ("vllm.url=http://llm:8000", "/vllm/url"),
        ("milvus.image=milvusdb/milvus:latest", "/milvus/image"),
        ("image.repository=", "set image.repository"),
        ("gitlab.url=", "set gitlab.url"),
        ("service.projects={shop},service.replicas=2", "needs PostgreSQL"),
        ("service.projects={shop},service.nodePort=30080", "needs service.type"),
        ("service.ingress.host=review.example.com", "service.projects"),
        ("service.learnAt=2am", "/service/learnAt"),
    ],
)
def test_a_wrong_value_is_named(setting, cause):
    result = helm("template", CHART, "--values", ONE_GPU, "--set", setting, check=False)
    assert result.returncode and cause in result.stderr


def test_the_seeding_job_and_the_refresh_fill_a_server(tmp_path, cli, gitlab, model, repo):
    repo.commit({"a.py": "x = 1\n"})
    remark = "Parse the amount with money.parse, which knows each currency's decimals."
    paths = ("shop/api", "payments/core/books", "tools/ledger")
    for path in paths:
        project = gitlab.add_project(repo.clone(tmp_path / path), path)
        mr = project.open_mr({"a.py": 'cents = int(float(form["amount"]) * 100)\n'})
        mr.comment(project.member("reviewer"), remark, "a.py", 1)
        mr.merge()
    port = free_port()
    flags = f"--set=milvus.url=http://127.0.0.1:{port},gitlab.url={gitlab.url},gitlab.caConfigMap="
    flags += f",vllm.url={model.url}"
    pods = containers(render(CHART / "ci" / "existing-servers-values.yaml", flags))
    secret = SECRET | {"gitlab-token": gitlab.token}
    milvus = (Path(sys.executable).with_name("milvus-lite"), "server", "--host=127.0.0.1")
    place = (f"--port={port}", f"--data-dir={tmp_path / 'milvus'}")

    with serving(*milvus, *place, log=tmp_path / "log", ready=lambda: listens(port)):
        for role in ("seed", "refresh"):
            assert cli(*pods[role]["command"], env=environment(pods[role], secret)).returncode == 0
        patch = project.repo.run("diff", "main^", "main")
        for path in paths:
            search = ("kb-builder", "search", "--project", path, "--diff=-", "--json=-")
            found = cli(*search, stdin=patch, env=environment(pods["admin"], secret))
            hits = json.loads(found.stdout)
            assert any(remark in hit["text"] for hit in hits)
            assert any(hit["kind"] == "seed" for hit in hits)
