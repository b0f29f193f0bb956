import os
import subprocess
import sys

import pytest
from filelock import FileLock

from cr_core.errors import Error, UsageError
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.settings import Settings
from cr_job.service.learning import check_can_learn, feed_merge_requests, learn_nightly
from tests.kb_builder.refresh.conftest import settings, shop  # noqa: F401


def test_a_failing_project_does_not_stop_the_rest(shop, settings):  # noqa: F811
    shop.merge("Close the cursor when done")
    mr = shop.merge("Use Decimal for money, never float")
    with pytest.raises(Error, match=r"1 of 2 projects failed: acme/gone .*has no project"):
        feed_merge_requests(settings, [("acme/gone", 1), (shop.path, mr.iid), (shop.path, mr.iid)])
    assert shop.texts(settings) == ["Use Decimal for money, never float"]

    learn_nightly(settings, [shop.path], model_slots=2)
    assert len(shop.texts(settings)) == 2


def test_a_store_that_cannot_be_written_is_an_error_at_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot write its knowledge base"):
        check_can_learn(Settings(kb=str(tmp_path / "file" / "kb")))
    check_can_learn(Settings(kb=str(tmp_path / "new" / "kb")))


def test_the_child_ends_with_a_killed_service(shop, gitlab, settings, tmp_path):  # noqa: F811
    shop.merge("Use Decimal for money, never float")
    script = (
        "from cr_core.settings import Settings; from cr_job.service import learning; "
        f"learning.feed_merge_requests(Settings(), [('{shop.path}', 1)])"
    )
    env = os.environ | gitlab.env | {"CR_KB": settings.kb}
    with (
        FileLock(tmp_path / "kb" / scope_name(shop.path) / "writer.lock"),
        subprocess.Popen(
            [sys.executable, "-c", script], env=env, stderr=subprocess.PIPE
        ) as service,
    ):
        assert b"waiting for another process" in service.stderr.readline()
        service.kill()
        service.communicate(timeout=30)  # the child holds the same pipe open while it lives
