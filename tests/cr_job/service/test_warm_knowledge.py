import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cr_core.errors import KnowledgeError
from cr_core.git.diff import parse_patch
from cr_core.knowledge.store import milvus
from cr_core.knowledge.writer import open_writer
from cr_core.settings import Settings
from cr_job.domain.options import Options
from cr_job.service.knowledge import WarmKnowledge
from tests.cr_core.knowledge.samples import patch, thread, write
from tests.kb_builder.refresh.conftest import job, settings, shop  # noqa: F401
from tests.kb_builder.refresh.shop import line
from tests.servers.gitlab import MAINTAINER
from tests.servers.milvus import MilvusServer

CODE = "refund_total = float(unit_price) * refund_quantity"


def said(warm, project, code=CODE):
    with warm.source() as source:
        source.open(Options(project))
        [hits] = source.call("search", [parse_patch(patch(code))], 8)
    return [hit.text for hit in hits if hit.kind == "thread"]


def copies(store):
    return set(store.scratch_dir.glob("*/*/index.db"))


@pytest.fixture
def folder(job, tmp_path):  # noqa: F811
    return job(kb=str(tmp_path / "kb"))


def test_a_review_sees_each_write_and_an_unchanged_index_is_opened_once(folder):
    with closing(WarmKnowledge(folder)) as warm:
        warm.load()
        assert said(warm, "a/pay") == []
        write(folder, "a/pay", [thread(1, "Amounts are cents, never floats", CODE)])
        assert said(warm, "a/pay") == ["Amounts are cents, never floats"]
        opened = copies(folder)
        assert said(warm, "a/pay") and copies(folder) == opened and len(opened) == 2

        with open_writer(folder, "a/pay") as writer:
            writer.delete(["t1"])
            assert said(warm, "a/pay"), "a review does not wait for a writer"
        assert said(warm, "a/pay") == []

        shutil.rmtree(folder.kb)
        with pytest.raises(KnowledgeError, match="no readable knowledge base"):
            said(warm, "a/pay")
    assert not copies(folder)


def test_reviews_at_once_get_only_their_own_project_within_the_budget(folder):
    projects = [f"a/shop{number}" for number in range(4)]
    for project in projects:
        write(folder, project, [thread(1, f"Keep the amounts of {project} in cents", CODE)])
    with closing(WarmKnowledge(folder, budget_bytes=7 * 10**6)) as warm:
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda project: said(warm, project), projects * 6))
        assert answers == [[f"Keep the amounts of {one} in cents"] for one in projects * 6]
        assert 0 < len(copies(folder)) <= 2


def test_an_outage_fails_only_the_reviews_during_it(tmp_path, monkeypatch):
    server = MilvusServer(tmp_path / "milvus")
    store = Settings(kb=server.url)
    with closing(WarmKnowledge(store)) as warm:
        with server:
            write(store, "a/pay", [thread(1, "Amounts are cents, never floats", CODE)])
            assert said(warm, "a/pay") == ["Amounts are cents, never floats"]
            write(store, "a/pay", [thread(1, "Use Decimal for the amounts", CODE)])
            assert said(warm, "a/pay") == ["Use Decimal for the amounts"]
        with monkeypatch.context() as impatient:
            impatient.setattr(milvus, "_CONNECT_SECONDS", 0.3)
            with pytest.raises(KnowledgeError, match=server.url):
                said(warm, "a/pay")
            warm.load()
        with server:
            assert said(warm, "a/pay") == ["Use Decimal for the amounts"]


def test_a_snapshot_is_unpacked_once_and_its_successor_is_seen(shop, gitlab, job):  # noqa: F811
    shop.project.members[gitlab.bot] = MAINTAINER
    service = job()
    shop.merge("Use Decimal for money, never float")
    shop.refresh(job())
    with closing(WarmKnowledge(service)) as warm:
        warm.load()
        assert said(warm, shop.path, line(1)) == ["Use Decimal for money, never float"]
        opened = copies(service)
        assert said(warm, shop.path, line(1)) and copies(service) == opened

        shop.merge("Check the count against the stock first")
        shop.refresh(job())
        assert "Check the count against the stock first" in said(warm, shop.path, line(1))
