"""`make demo` with its small model, which a scripted server stands in for."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from cr_core.settings import Settings
from examples.machine import free_memory
from examples.small_model import SERVER_MEMORY_BYTES, SmallModel, Unavailable

ROOT = Path(__file__).parents[2]
# Takes llama-server's command line, and answers as the tests' model server does.
SCRIPTED_SERVER = """
import os, sys, threading
from pathlib import Path
from tests.servers.model import ModelServer

Path(__file__).with_suffix(".pid").write_text(str(os.getpid()))
port = int(sys.argv[sys.argv.index("--port") + 1])
model = ModelServer("llamacpp", key=os.environ["LLAMA_API_KEY"], port=port)
model.plant("gateway.send(", message="A retry refunds twice.")
threading.Event().wait()
"""

pytestmark = pytest.mark.skipif(
    free_memory() < SERVER_MEMORY_BYTES, reason="the demo would not try its model here"
)


@pytest.fixture
def folder(tmp_path):
    """The demo's folder, in an empty cache that shares only the embedding model."""
    shared, own = Settings().cache_dir / "models-1", tmp_path / "cache" / "cr-job"
    shared.mkdir(parents=True, exist_ok=True)
    (own / "demo").mkdir(parents=True)
    (own / shared.name).symlink_to(shared)
    return own / "demo"


@pytest.fixture
def programs(tmp_path):
    """A folder for PATH that holds git, and neither a compiler nor llama.cpp."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return programs


@pytest.fixture
def demo(cli, folder, programs):
    variables = {
        "XDG_CACHE_HOME": folder.parents[1],
        "PATH": programs,
        "PYTHONPATH": ROOT,
        "CXX": None,
        "COLUMNS": 200,
    }
    return lambda *arguments, **env: cli(
        "python", ROOT / "examples" / "demo.py", *arguments, env=variables | env
    )


def install(program, code):
    program.write_text(f"#!{sys.executable}\n{code}")
    program.chmod(0o755)


def assert_ran_without_model(run, reason):
    assert reason in run.stdout and "no model is asked" in run.stdout
    assert "py-sql-injection" in run.stdout and "$ kb-builder search" in run.stdout
    assert "Traceback" not in run.stderr


def test_a_server_on_path_reviews_the_shop_and_is_stopped(demo, folder, programs):
    install(programs / "llama-server", SCRIPTED_SERVER)
    SmallModel(folder).gguf.touch()
    run = demo()
    assert "A retry refunds twice." in run.stdout and "py-sql-injection" in run.stdout
    assert "Setting up" not in run.stdout and "no model is asked" not in run.stdout
    with pytest.raises(ProcessLookupError):
        os.kill(int((programs / "llama-server.pid").read_text()), 0)


def test_a_server_that_does_not_start_is_quoted(demo, folder, programs):
    install(programs / "llama-server", "raise SystemExit('unknown model architecture')")
    SmallModel(folder).gguf.touch()
    assert_ran_without_model(demo(), "unknown model architecture")


def test_without_a_compiler_the_demo_says_so_and_goes_on(demo):
    assert_ran_without_model(demo(), "needs a C++ compiler")


def test_none_asks_no_model_even_if_one_is_set(demo, folder, model):
    assert_ran_without_model(demo("none", **model.env), "MODEL is none")
    assert model.requests == [] and list(folder.iterdir()) == []


def test_a_configured_server_is_used_and_nothing_is_set_up(demo, folder, model):
    model.plant("gateway.send(", message="A retry refunds twice.")
    assert "A retry refunds twice." in demo(**model.env).stdout
    assert list(folder.iterdir()) == []


def test_installed_programs_are_not_compiled_and_a_failed_download_is_named(
    folder, programs, monkeypatch
):
    for name in ("llama-server", "llama-quantize"):
        install(programs / name, "")
    monkeypatch.setenv("PATH", str(programs))
    for name in ("PIP_NO_INDEX", "HF_HUB_OFFLINE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.delenv("CXX", raising=False)
    # On a small disk the set-up gives up a moment earlier.
    with pytest.raises(Unavailable, match=r"failed with code|GB of disk"):
        SmallModel(folder).set_up()


def test_two_demos_do_not_set_up_at_once(folder):
    with FileLock(folder / "setup.lock"), pytest.raises(Unavailable, match="another demo"):
        SmallModel(folder).set_up()
