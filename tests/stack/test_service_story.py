"""From a hook to a review that has learned, on one service and on two replicas."""

import signal
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.servers.gitlab import MAINTAINER
from tests.service import SECRET, Service, is_reviewed, summaries
from tests.stack.postgres import Postgres

pytestmark = pytest.mark.stack

LOST = "The result of ledger.post is dropped, so a rejected entry goes unnoticed."
QUESTION = "Why does that matter here?"
REMARK = "Round the fee with round_half_even: the bank's statement does, and we drift by a cent."
RULE = "Every transfer to the bank passes an idempotency key."


def payment_code(name: str, post="post") -> str:
    return (
        f"def {name}(account, cents):\n"
        "    fee = round(cents * account.fee_rate)\n"
        "    receipt = bank.transfer(account.iban, cents - fee)\n"
        f"    ledger.{post}(account.id, cents)\n"
        "    return receipt\n"
    )


@contextmanager
def services(count, folder, env):
    """Replicas share a PostgreSQL, and a knowledge base in place of a Milvus server's."""
    with ExitStack() as stack:
        if count > 1:
            postgres = Postgres(folder / "postgres")
            stack.enter_context(postgres.running())
            env = env | {"CR_QUEUE_URL": postgres.url, "CR_KB": folder / "knowledge"}
        started = [Service(folder / f"service-{n}", env) for n in range(count)]
        for service in started:  # together, as a Deployment starts them
            service.start(wait=False)
            stack.push(service)
        for service in started:
            service.wait_for(service.is_healthy)
        yield started


@pytest.mark.parametrize("replicas", [1, 2])
def test_what_was_said_on_one_mr_shapes_the_next(repo, gitlab, model, tmp_path, replicas):
    repo.commit({"README.md": "Payouts.\n"})
    project = gitlab.add_project(repo)
    stranger = gitlab.add_project(repo.clone(tmp_path / "stranger"), "acme/other/api")
    reviewer, lead = project.member("reviewer"), project.member("lead", MAINTAINER)
    model.plant("ledger.post(", "high", LOST)
    with services(replicas, tmp_path, gitlab.env | model.env) as running:
        for service in running:  # so each event comes to each replica
            gitlab.hooks.add(service.hook_url, SECRET, "acme")

        def settle():
            gitlab.hooks.flush()
            running[0].settle()

        first = project.open_mr({"payouts.py": payment_code("pay_out")})
        settle()
        [thread] = first.threads
        assert LOST in thread.body and gitlab.sent("POST .*/git-upload-pack")

        thread.reply(first.author, QUESTION)
        settle()
        assert [note.author for note in thread.notes] == [gitlab.bot, first.author, gitlab.bot]
        assert QUESTION in model.chats[-1].prompt

        first.push({"payouts.py": payment_code("pay_out", "must_post")})
        settle()
        assert is_reviewed(first) and "Clean" in summaries(first)[0].body

        first.comment(lead, f"@{gitlab.bot.username} remember {RULE}")
        first.comment(reviewer, REMARK, "payouts.py", 2).first.react(first.author, "thumbsup")
        settle()
        first.merge()
        settle()

        for where, has_learned in ((project, True), (stranger, False)):
            model.chats.clear()
            second = where.open_mr({"refunds.py": payment_code("refund")})
            settle()
            prompts = "\n".join(chat.prompt for chat in model.chats)
            assert is_reviewed(second) and len(model.asked("Findings")) == 1
            assert (REMARK in prompts, RULE in prompts) == (has_learned, has_learned)

        kept = (file for file in tmp_path.glob("service-*/**/*") if file.is_file())
        assert not [file for file in kept if gitlab.token.encode() in file.read_bytes()]
        assert [service.kill(signal.SIGTERM) for service in running] == [0] * replicas


def test_replicas_share_one_limit_and_take_over_from_one_that_dies(repo, gitlab, model, tmp_path):
    repo.commit()
    project = gitlab.add_project(repo)
    model.plant("ledger.post(", "high", LOST)
    env = gitlab.env | model.env | {"CR_MODEL_CONCURRENCY": 4, "CR_WORKERS": 4}
    with services(2, tmp_path, env) as (dying, surviving):
        model.delay = 1
        mrs = [project.open_mr({f"m{n}.py": payment_code(f"pay_{n}")}) for n in range(10)]
        for event in gitlab.hooks.take():
            assert event.send(dying.hook_url, SECRET) == 200
        dying.wait_for(lambda: all(one.metric("cr_model_requests") for one in (dying, surviving)))
        dying.kill()
        model.delay = 0
        surviving.wait_for(lambda: all(map(is_reviewed, mrs)))
        assert "queued again" in surviving.log
    assert model.most_at_once <= 4
    assert [(len(mr.threads), len(summaries(mr))) for mr in mrs] == [(1, 1)] * 10


def test_it_outlasts_a_restart_of_postgres(repo, gitlab, model, tmp_path):
    repo.commit()
    project, postgres = gitlab.add_project(repo), Postgres(tmp_path / "postgres")
    service = Service(tmp_path / "service", gitlab.env | model.env | {"CR_QUEUE_URL": postgres.url})
    with ExitStack() as stack:
        with postgres.running():
            stack.enter_context(service)
        mr = project.open_mr({"a.py": "x = 1\n"})
        [event] = gitlab.hooks.take()
        assert event.send(service.hook_url, SECRET) == 503
        service.wait_for(lambda: not service.is_healthy())
        with postgres.running():
            service.wait_for(service.is_healthy)
            assert event.send(service.hook_url, SECRET) == 200
            service.wait_for(lambda: is_reviewed(mr))


def test_at_night_it_learns_from_merges_that_came_before_it(repo, gitlab, model, tmp_path):
    repo.commit()
    project = gitlab.add_project(repo)
    first = project.open_mr({"payouts.py": payment_code("pay_out")})
    first.comment(project.member("reviewer"), REMARK, "payouts.py", 2)
    first.merge()
    soon = datetime.now(UTC) + timedelta(hours=8, seconds=75)
    env = gitlab.env | model.env | {"TZ": "CST-8", "CR_LEARN_AT": f"{soon:%H:%M}"}
    with Service(tmp_path / "service", env) as service:
        service.wait_for(lambda: "the nightly learning is done" in service.log, seconds=180)
        assert model.asked("Concerns")
        gitlab.hooks.add(service.hook_url, SECRET, project)
        second = project.open_mr({"refunds.py": payment_code("refund")})
        service.wait_for(lambda: is_reviewed(second))
    assert REMARK in model.asked("Findings")[0].prompt
