"""Planned ends, of the service and of its review process, lose no work."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import REGISTRY

from cr_job.service import reviewer_process
from cr_job.service.hooks import MrId
from tests.service import SECRET, Service, is_reviewed


def module(number: int) -> str:
    return "".join(
        f"def fee_{number}_{n}(order):\n    return order.sum * {n}\n\n" for n in range(300)
    )


def files_in(chats) -> set[str]:
    return {line.file for chat in chats for line in chat.diff_lines}


def test_sigterm_keeps_the_answers_so_far_and_the_next_start_goes_on(repo, gitlab, model, tmp_path):
    repo.commit({"README.md": "A shop.\n"})
    project, held = gitlab.add_project(repo, "acme/shop"), threading.Event()
    answered = []

    def hang_after_the_first_unit(chat):
        if chat in model.asked("Findings") and answered:
            held.set()
            model.respond = model.review
            service.process.wait(60)
        else:
            answered[:] = model.asked("Findings")
        return model.review(chat)

    model.respond = hang_after_the_first_unit
    with Service(tmp_path, gitlab.env | model.env | {"CR_MODEL_CONCURRENCY": 1}) as service:
        gitlab.hooks.add(service.hook_url, SECRET, project)
        mr = project.open_mr({f"fees_{number}.py": module(number) for number in range(8)})
        service.wait_for(held.is_set)
        assert service.kill(signal.SIGTERM) == 0 and not is_reviewed(mr)

        model.chats.clear()
        service.start()
        service.wait_for(lambda: is_reviewed(mr))
    assert files_in(answered) - files_in(model.asked("Findings"))


def test_a_review_process_that_has_grown_is_replaced_with_no_review_lost(
    repo, gitlab, model, tmp_path, monkeypatch
):
    for name, value in Service(tmp_path, gitlab.env | model.env).env.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(reviewer_process, "MOST_GROWTH_BYTES", -1)
    repo.commit({"README.md": "A shop.\n"})
    project = gitlab.add_project(repo, "acme/shop")
    mrs = [project.open_mr({f"share_{n}.py": "share = total / count\n"}) for n in range(4)]
    model.plant("/ count")
    reviewer = reviewer_process.ReviewerProcess()
    reviewer.set_model_slots(2)
    starts_before = REGISTRY.get_sample_value("cr_reviewer_starts_total")
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda mr: reviewer.review(MrId(project.id, mr.iid), project.path), mrs))
    finally:
        reviewer.stop()
    assert all(is_reviewed(mr) and len(mr.threads) == 1 for mr in mrs)
    assert REGISTRY.get_sample_value("cr_reviewer_starts_total") >= starts_before + 2
