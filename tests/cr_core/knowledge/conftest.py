import os
import socket
import subprocess
import sys
import time
import uuid

import pytest

from cr_core.settings import Settings


@pytest.fixture(scope="session")
def grpc_url(tmp_path_factory):
    """Lite as a server of its own, or the real Milvus that TEST_MILVUS_URL names."""
    if url := os.environ.get("TEST_MILVUS_URL"):
        yield url
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    data = tmp_path_factory.mktemp("milvus")
    options = ["--data-dir", data, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([sys.executable, "-m", "milvus_lite", "server", *options]) as server:
        while server.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
        server.kill()


@pytest.fixture
def folder(tmp_path):
    return Settings(kb=str(tmp_path / "kb"))


@pytest.fixture(params=["folder", "grpc"])
def store(request, folder):
    if request.param == "folder":
        return folder
    return Settings(kb=request.getfixturevalue("grpc_url"), kb_token=os.getenv("TEST_MILVUS_TOKEN"))


@pytest.fixture
def project():
    """The server outlives a test, so each has a project of its own."""
    return f"team/{uuid.uuid4().hex}"
