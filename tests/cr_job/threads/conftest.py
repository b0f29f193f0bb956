import pytest

from cr_core.comments.markers import answer_in, without_marker
from tests.inprocess import review_mr

FILLER = "".join(f"step_{n} = prepare({n})\n" for n in range(30))
FAULT = "share = amount / count\n"


def answers(mr):
    return [without_marker(note.body) for note in mr.notes if answer_in(note.body)]


@pytest.fixture
def project(gitlab, repo):
    repo.commit(
        {"pay.py": FILLER, "ship.py": FILLER.replace("prepare", "pack"), "README.md": "Hi\n"}
    )
    return gitlab.add_project(repo)


@pytest.fixture
def mr(project, model):
    """A merge request that adds one critical fault, on line 31 of pay.py."""
    model.plant("amount / count", "critical", "Division by zero when count is 0.")
    return project.open_mr({"pay.py": FILLER + FAULT})


@pytest.fixture
def job(model):
    return lambda mr, **options: review_mr(mr, model, **{"fail_on": "high", **options})


@pytest.fixture
def reviewed(gitlab, mr, model, job):
    assert job(mr).exit_code == 1
    gitlab.requests.clear()
    model.chats.clear()
    return mr
