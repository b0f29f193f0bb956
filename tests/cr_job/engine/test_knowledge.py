"""What the knowledge base and the team's files add to a review."""

import signal
import time

from tests.inprocess import review_branch

SEEDS = """
- comment: 退款前必须先调用 ledger.hold，否则重试会重复退款。
  code: "gateway.refund(order.payment_id, order.amount)"
  url: https://wiki.example.com/refunds
"""
REFUND = "def cancel(order):\n    gateway.refund(order.payment_id, order.total)\n"


def test_a_seeded_comment_reaches_the_prompt_and_is_cited(cli, command, shop, model, tmp_path):
    store = {"CR_KB": tmp_path / "team.db"}
    (tmp_path / "seeds.yml").write_text(SEEDS)
    assert cli("kb-builder", "seed", "seeds.yml", env=store).returncode == 0
    shop.commit({"refund.py": REFUND})
    model.plant("gateway.refund", based_on=[1, 99])
    (finding,) = command(env=store)["findings"]
    assert "[1] 退款前必须先调用 ledger.hold" in model.chats[0].prompt
    assert (finding["line"], [source["kind"] for source in finding["sources"]]) == (2, ["seed"])


def test_a_broken_knowledge_base_is_incomplete_but_still_reviews(command, shop, model, tmp_path):
    shop.commit({"refund.py": REFUND})
    model.plant("gateway.refund")
    with type(model)() as not_milvus:
        command(env={"CR_KB": not_milvus.origin})
    assert command.code == 3 and command.places == [("refund.py", 2)]
    failed = [step["name"] for step in command.report["steps"] if step["status"] == "failed"]
    assert failed == ["knowledge"]


def test_show_prompts_prints_what_is_sent_and_asks_nothing(cli, command, shop, model):
    shop.commit({"refund.py": REFUND})
    shown = cli("cr-job", "review", "--show-prompts", cwd=shop.path, env=model.env)
    assert shown.returncode == 0 and not model.chats
    command()
    assert all(message["content"] in shown.stdout for message in model.chats[0].body["messages"])


def test_sigterm_cancels_the_request_and_still_reports(cli, shop, model, tmp_path):
    shop.commit({"refund.py": REFUND})
    model.delay = 600
    report = tmp_path / "report.json"
    process = cli.start("cr-job", "review", "--json", report, cwd=shop.path, env=model.env)
    while not model.chats and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 3
    assert '"incomplete"' in report.read_text()


def test_a_spec_is_shown_without_being_indexed(shop, model, tmp_path):
    spec = tmp_path / "refunds.md"
    spec.write_text("# Refunds\n\nA refund uses order.paid, never order.total.\n")
    shop.commit({"refund.py": REFUND})
    review_branch(shop, model, specs=(spec,))
    assert "never order.total" in model.chats[0].prompt


def test_the_prompt_carries_the_project_its_guidelines_and_the_intent(shop, model):
    files = {
        ".review/config.yml": "description: A shop that sells tea.\n",
        "AGENTS.md": "Never log card numbers.\n",
        ".review/accepted.md": "# Accepted\n\n- Retries are left to the queue.\n",
    }
    shop.commit(files | {"refund.py": REFUND}, "Refund on cancel")
    review_branch(shop, model)
    system, user = (message["content"] for message in model.chats[0].body["messages"])
    assert all(text in system for text in ("sells tea", "card numbers", "left to the queue"))
    assert "> Refund on cancel" in user


def test_an_accepted_design_holds_a_finding_back_unless_it_is_critical(shop, model):
    accepted = "- `refund.py`: `gateway.refund(order.payment_id` — the gateway is idempotent\n"
    shop.commit({"refund.py": REFUND})
    shop.write({".review/accepted.md": accepted})
    model.plant("gateway.refund", "high")
    assert "the gateway is idempotent" in review_branch(shop, model).suppressed[0].reason
    model.plant("gateway.refund", "critical")
    assert [finding.severity for finding in review_branch(shop, model).findings] == ["critical"]


def test_a_model_rule_reaches_only_its_paths_and_its_own_judge(shop, model):
    rules = (
        "- {id: holds, severity: critical, message: Hold before a refund., paths: [pay/**]}\n"
        "- {id: tone, severity: low, message: Errors are polite., model: small}\n"
    )
    shop.write({".review/rules/team.yml": rules})
    shop.git("add", ".review")
    shop.commit_to("main", {})
    shop.git("merge", "main")
    filler = "".join(f"line_{n} = show({n})\n" for n in range(380))
    shop.commit({"pay/refund.py": REFUND + filler.replace("show", "pay"), "web/page.py": filler})
    model.names, model.context = ["large", "small"], 8192
    model.plant("gateway.refund", "low", rule_id="holds")
    review = review_branch(shop, model, models=("large",))
    for chat in model.asked("Findings"):
        is_small = chat.body["model"] == "small"
        assert ("Errors are polite" in chat.prompt) == is_small
        assert ("Hold before" in chat.prompt) == ("pay/refund.py" in chat.files and not is_small)
    assert [(f.rule_id, f.severity) for f in review.findings] == [("holds", "critical")]


def test_process_talk_and_trailers_stay_out_of_the_prompt(shop, model):
    guide = (
        "# Contributing\n\nFork it, and open a pull request.\n\n# Code\n\nAlways use Decimal.\n\n"
    )
    guide += "# Legal\n\nYou must sign the CLA.\n\nFile issues politely.\n"
    shop.write({"CONTRIBUTING.md": guide})
    shop.git("add", ".")
    shop.commit_to("main", {})
    shop.git("merge", "main")
    shop.commit({"refund.py": REFUND}, "Refund\n\nSigned-off-by: author <author@example.com>")
    review_branch(shop, model)
    prompt = "".join(chat.prompt for chat in model.chats)
    assert "Always use Decimal" in prompt
    assert not any(text in prompt for text in ("Fork it", "CLA", "Signed-off-by"))
