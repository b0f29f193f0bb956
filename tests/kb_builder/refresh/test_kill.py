import os
import shutil
import signal
from datetime import timedelta
from pathlib import Path

import pytest

from cr_core.git.diff import parse_patch
from cr_core.knowledge.embedding.embedder import model_folder
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import open_existing
from tests.kb_builder.refresh.shop import finding
from tests.servers.gitlab_packages import pipeline, registry

KILLABLE = Path(__file__).with_name("killable.py")
DIFF = parse_patch("--- a/pay.py\n+++ b/pay.py\n@@ -0,0 +1 @@\n+total_1 = price_1 * count\n")
OLD, NEW = "Use Decimal for money, never float", "日志里不要打印用户的手机号"


@pytest.fixture
def next_night(shop, gitlab):
    """Three merge requests; calling it adds a lesson, an edit, a deletion and a dismissal."""
    first, *_ = [shop.merge(OLD, f"Rename total {n}", f"Check bound {n}") for n in range(3)]

    def happen():
        gitlab.clock += timedelta(minutes=2)
        first.threads[2].first.delete()
        first.threads[1].first.edit("Call it subtotal")
        for _ in range(3):
            mr = shop.merge(OLD, NEW)
        mr.comment(gitlab.bot, finding(), "pay6.py", 3).reply(shop.lead, "False positive")

    return happen


def review_sees(settings, project):
    with open_knowledge(settings, project) as knowledge:
        return knowledge.top_lessons(10), knowledge.search([DIFF], 20)


def whole_store(settings, project):
    with open_existing(settings, project, rebuild=False) as writer:
        source = writer.entries(), writer.states(), writer.is_rebuild_due
    return source, review_sees(settings, project)


def spread(steps: int, points: int) -> list[int]:
    return sorted({round(steps * (n + 1) / (points + 1)) or 1 for n in range(points)})


@pytest.mark.parametrize("points", [3, pytest.param(24, marks=pytest.mark.stack)])
def test_a_killed_refresh_and_its_rerun_give_the_unbroken_store(
    shop, gitlab, settings, cli, next_night, tmp_path, points
):
    def run(fatal):
        env = gitlab.env | {"CR_KB": settings.kb}
        return cli("python", KILLABLE, fatal, "refresh", "--project", shop.path, env=env)

    shop.refresh(settings)
    before = review_sees(settings, shop.path)
    shutil.copytree(settings.kb, tmp_path / "before")
    next_night()
    steps = int(run(0).stdout.split()[-1])
    unbroken = whole_store(settings, shop.path)
    assert NEW not in str(before) and NEW in str(unbroken[1][0])

    for fatal in spread(steps, points):
        shutil.rmtree(settings.kb)
        shutil.copytree(tmp_path / "before", settings.kb)
        assert run(fatal).returncode == -signal.SIGKILL
        assert review_sees(settings, shop.path) in (before, unbroken[1]), fatal
        shop.refresh(settings)
        assert whole_store(settings, shop.path) == unbroken, fatal


@pytest.mark.stack
@pytest.mark.parametrize("request_", ["GET .*zip", "PUT", "DELETE"])
def test_a_kill_around_publishing(shop, gitlab, settings, cli, next_night, tmp_path, request_):
    model = str(model_folder(settings))
    env = gitlab.env | pipeline(shop.project) | {"CR_KB_SNAPSHOTS": "true"}
    env |= {"CR_EMBEDDING_MODEL": model, "XDG_CACHE_HOME": os.devnull}
    own = {"kb_snapshots": True, "embedding_model": model, "xdg_cache_home": tmp_path}
    reader = settings.model_copy(update={"kb": None} | own)
    packages = registry(shop.project).packages
    registry(shop.project).upload("cr-job-knowledge", f"1.20260101T000000Z.{'0' * 64}", "x", b"")
    obsolete = packages.pop()  # older than any that is published below, so the next run deletes it
    assert cli("kb-builder", "refresh", env=env).returncode == 0
    packages.insert(0, obsolete)
    before, earlier = review_sees(reader, shop.path), list(packages)
    next_night()
    assert cli("kb-builder", "refresh", env=env).returncode == 0
    unbroken, packages[:] = review_sees(reader, shop.path), earlier

    gitlab.inject(lambda _: process.kill(), request_)
    process = cli.start("kb-builder", "refresh", env=env)
    assert process.wait() == -signal.SIGKILL
    assert review_sees(reader, shop.path) in (before, unbroken)

    assert cli("kb-builder", "refresh", env=env).returncode == 0
    assert review_sees(reader, shop.path) == unbroken != before
