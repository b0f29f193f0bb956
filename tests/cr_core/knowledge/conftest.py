import os
import uuid

import pytest

from cr_core.settings import Settings
from tests.servers.milvus import MilvusServer


@pytest.fixture(scope="session")
def grpc_url(tmp_path_factory):
    """Lite as a server of its own, or the real Milvus that TEST_MILVUS_URL names."""
    if url := os.environ.get("TEST_MILVUS_URL"):
        yield url
        return
    with MilvusServer(tmp_path_factory.mktemp("milvus")) as server:
        yield server.url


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
