"""Twenty jobs at once, against one Milvus endpoint and one model server."""

import sys

import pytest

from tests.stack.programs import free_port, listens, serving

SEED = (
    "- {comment: Hold the ledger before a refund., code: 'gateway.refund(order.id, order.total)'}\n"
)


@pytest.fixture
def milvus_url(tmp_path):
    port = free_port()
    server = (sys.executable, "-m", "milvus_lite", "server", "--host=127.0.0.1", f"--port={port}")
    folder = f"--data-dir={tmp_path / 'milvus'}"
    with serving(*server, folder, log=tmp_path / "milvus.log", ready=lambda: listens(port)):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.stack
def test_twenty_jobs_at_once_all_finish_correctly(
    cli, gitlab, project, model, milvus_url, tmp_path
):
    env = gitlab.env | model.env | {"CR_KB": milvus_url}
    (tmp_path / "seeds.yml").write_text(SEED)
    assert (
        cli("kb-builder", "seed", "seeds.yml", "--project", project.path, env=env).returncode == 0
    )
    model.plant("gateway.refund")
    mrs = [
        project.open_mr({f"refund_{n}.py": f"gateway.refund(order.id, order.total - {n})\n"})
        for n in range(20)
    ]
    options = {"cwd": project.repo.path}
    jobs = [
        cli.start("cr-job", "review", "--fail-on", "high", env=env | mr.ci_variables(), **options)
        for mr in mrs
    ]
    logs = [job.communicate(timeout=600)[1] for job in jobs]
    assert [job.returncode for job in jobs] == [1] * 20, logs
    for n, mr in enumerate(mrs):
        assert [thread.position["new_path"] for thread in mr.threads] == [f"refund_{n}.py"]
        (summary,) = mr.comments
        assert "incomplete" not in summary.body.split("\n")[0]
    assert ["Hold the ledger" in chat.prompt for chat in model.asked("Findings")] == [True] * 20
