import pytest

from tests.inprocess import review_branch

MEAN = "def mean(items):\n    count = len(items)\n    return sum(items) / count\n"


@pytest.fixture
def review(shop, model):
    shop.commit({"mean.py": MEAN})
    return lambda **options: review_branch(shop, model, **{"fail_on": "high", **options})
