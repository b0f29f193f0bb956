import pytest

from tests.cr_job.service.conftest import running_site, site  # noqa: F401  (fixtures)

_PROSE_FIELDS = ("argument", "counterargument", "reply", "does", "summary", "title")


def _in_chinese(answer, field=None):
    if isinstance(answer, dict):
        return {name: _in_chinese(value, name) for name, value in answer.items()}
    if isinstance(answer, list):
        return [_in_chinese(item, field) for item in answer]
    return "这是模型写的一句话。" if field in _PROSE_FIELDS else answer


@pytest.fixture
def model(model):
    """It writes Chinese, as its prompt asks."""
    usual = model.review
    model.respond = model.review = lambda chat: _in_chinese(usual(chat))
    model.plant("/ count", "high", "`count` 可能为零。")
    return model
