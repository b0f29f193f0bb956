from datetime import UTC, datetime, timedelta

import pytest

from cr_core.settings import Settings
from tests.kb_builder.refresh.shop import Shop


@pytest.fixture
def shop(gitlab, repo):
    """A project whose history began a month ago."""
    gitlab.clock = datetime.now(UTC) - timedelta(days=30)
    return Shop(gitlab, repo)


@pytest.fixture
def settings(gitlab, tmp_path):
    return Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token, kb=str(tmp_path / "kb"))
