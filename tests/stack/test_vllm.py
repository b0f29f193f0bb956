"""A real vLLM, started by `cr-job serve-model` behind the chart's gateway.

Its model has 135M parameters: it proves the protocol, and says nothing about review quality.
"""

import json
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import jsonschema
import pytest
from httpx_sse import EventSource

from cr_core.settings import Settings
from tests.servers.loopback import Response, Server
from tests.stack.chart import of_kind, render
from tests.stack.pipeline import including, review
from tests.stack.programs import free_port, listens, serving, tool
from tests.stack.queueing import wait_behind_other_jobs

pytestmark = pytest.mark.stack

KEY = secrets.token_hex(16)
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}
CHANGE = {"prices.py": "def total(prices):\n    return sum(prices[1:])\n"}
ON_CPU = {
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vllm")
    model, public, probes = free_port(), free_port(), free_port()
    [settings] = [c for c in of_kind(render(), "ConfigMap") if "gateway.conf" in c["data"]]
    (folder / "gateway.conf").write_text(
        settings["data"]["gateway.conf"]
        .replace("/tmp/", f"{folder}/")
        .replace("127.0.0.1:8000;", f"127.0.0.1:{model};")
        .replace("listen 8080;", f"listen 127.0.0.1:{public};")
        .replace("listen 8081;", f"listen 127.0.0.1:{probes};")
    )
    nginx = (tool("gateway/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "gateway.conf")
    vllm = (Path(sys.executable).with_name("cr-job"), "serve-model", tool("model"))
    flags = (
        f"--port={model}",
        "--",
        "--dtype=bfloat16",
        "--enforce-eager",
        "--language-model-only",
    )
    env = ON_CPU | {"CR_MODEL_KEY": KEY, "PATH": f"{tool('vllm/bin')}:{os.environ['PATH']}"}

    def is_healthy():
        return httpx.get(f"http://127.0.0.1:{probes}/health").is_success

    with (
        serving(*nginx, "-g", "daemon off;", log=folder / "nginx", ready=lambda: listens(probes)),
        serving(*vllm, *flags, env=env, log=folder / "vllm", ready=is_healthy),
    ):
        yield f"http://127.0.0.1:{public}"


@dataclass
class Exchange:
    schema: dict
    text: str
    usage: dict


class Relay(Server):
    """Records the server's streamed answers. `findings` replaces the finder's."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self.target, self.findings, self.exchanges = target, None, []
        self.env = {"CR_MODEL_URL": f"{self.origin}/v1", "CR_MODEL_KEY": KEY}

    def answer(self, request):
        is_chat = request.path.endswith("/completions")
        schema = request.json["response_format"]["json_schema"] if is_chat else {}
        is_replaced = schema.get("name") == "Findings"
        reply = httpx.request(
            request.method,
            self.target + request.path,
            headers={"Authorization": request.headers["Authorization"]},
            json=request.json | {"max_tokens": 1} if is_replaced else request.json or None,
            timeout=600,
        )
        if not (is_chat and reply.is_success):
            return Response(reply.content, reply.status_code)
        events = [event.json() for event in EventSource(reply).iter_sse() if event.data != "[DONE]"]
        choices = [choice for event in events for choice in event["choices"]]
        text = "".join(choice["delta"].get("content") or "" for choice in choices)
        text = json.dumps(self.findings) if is_replaced else text
        self.exchanges.append(Exchange(schema, text, events[-1]["usage"]))
        print(text, events[-1]["usage"])  # pytest shows it if the test fails
        reason = "stop" if is_replaced else choices[-1]["finish_reason"]
        choice = {"message": {"content": text}, "finish_reason": reason}
        return {"choices": [choice], "usage": events[-1]["usage"]}

    def asked(self, name: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.schema["name"] == name]


@pytest.fixture
def relay(gateway):
    with Relay(gateway) as server:
        yield server


def test_the_gateway_passes_four_routes_and_only_with_the_key(gateway):
    chat = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}

    def status(route, headers):
        method, path = route.split()
        body = chat if method == "POST" else None
        return httpx.request(
            method, gateway + path, json=body, headers=headers, timeout=60
        ).status_code

    for route in ("GET /v1/models", "POST /v1/chat/completions", "POST /tokenize", "GET /metrics"):
        assert (status(route, AUTHORIZED), status(route, {})) == (200, 401)
    for route in ("POST /invocations", "POST /detokenize", "GET /docs", "GET /key"):
        assert (status(route, AUTHORIZED), status(route, {})) == (404, 404)


def test_a_job_waits_behind_others_for_longer_than_its_timeout(gateway):
    settings = Settings(model_url=f"{gateway}/v1", model_key=KEY)
    assert wait_behind_other_jobs(settings, slots=8, timeout=4)


def test_the_template_reviews_an_mr_and_posts_its_summary(gateway, repo, gitlab, tmp_path):
    repo.commit(including())
    mr = gitlab.add_project(repo).open_mr(CHANGE)
    job = review(mr, tmp_path / "job", {"CR_MODEL_URL": f"{gateway}/v1", "CR_MODEL_KEY": KEY})

    assert job.report["usage"]["completion_tokens"] > 0
    assert (job.result, job.report["status"]) == ("PASS", "complete")
    assert [(file["path"], file["status"]) for file in job.report["files"]] == [
        ("prices.py", "reviewed")
    ]
    [summary] = mr.comments
    assert summary.author == gitlab.bot


def test_the_verifier_is_answered_from_the_finders_cached_prefix(relay, repo, cli):
    """This model seldom quotes real code, so a right finding replaces the one that it gives."""
    finding = {"file": "prices.py", "line": 2, "quote": "return sum(prices[1:])"}
    finding |= {"severity": "high", "message": "The first price is left out.", "confidence": 0.9}
    relay.findings = {"checked": ["the sum"], "findings": [finding]}
    # Long enough that the cache must hold this diff, and not only the common instructions.
    rates = "".join(f"RATE_OF_ZONE_{zone} = {zone * 7}\n" for zone in range(30))
    repo.commit()
    repo.branch("totals")
    repo.commit({"prices.py": CHANGE["prices.py"] + rates})
    result = cli("cr-job", "review", "--json=-", cwd=repo.path, env=relay.env, timeout=900)

    report = json.loads(result.stdout)
    [find], [verify, *_] = relay.asked("Findings"), relay.asked("Verification")
    jsonschema.validate(json.loads(relay.asked("Verification")[-1].text), verify.schema["schema"])
    [judged] = report["findings"] + report["suppressed"]
    assert result.returncode == 0 and judged["verdict"] != "unverified"

    def cached(exchange):
        return exchange.usage["prompt_tokens_details"]["cached_tokens"]

    assert report["usage"]["cached_tokens"] == sum(map(cached, relay.exchanges))
    # All of the finder's prompt but its closing task, in the CPU backend's blocks of 128 tokens.
    prefix = find.usage["prompt_tokens"] - 128 - 32
    # The finder and the describer are asked together, and only one of them pays for it.
    first, second = sorted(map(cached, (find, relay.asked("Description")[0])))
    assert min(cached(verify), second) >= prefix > first
