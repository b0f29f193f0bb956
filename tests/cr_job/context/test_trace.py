import pytest

from cr_core.llm.prompt import estimate_tokens
from tests.cr_job.context.changes import (
    between,
    changed,
    code,
    edit,
    filler,
    finding,
    labelled,
    tracer,
)

BANK = {
    "bank/pay.py": """
import os

from bank.fees import fee_for

LIMIT = int(os.environ["PAY_LIMIT"])


def withdraw(account, amount):
    fee = fee_for(amount)
    with transaction.atomic():
"""
    + filler(120, " " * 8)
    + "        left = account.balance - amount\n"
    + filler(120, " " * 8)
    + "        account.save(left)\n",
    "bank/fees.py": "def fee_for(amount):\n    return amount // 100\n",
    "bank/view.py": "from bank.pay import withdraw\n\n\ndef post(account, amount):\n"
    + filler(9)
    + "    with account.lock:\n        withdraw(account, amount)\n",
    "deploy/app.yml": "env:\n  OTHER: 1\n  PAY_LIMIT: 500\n",
}


@pytest.fixture
def change(repo):
    return changed(repo, BANK, "balance - amount", "balance - min(amount, LIMIT) - fee")


def trace(change, text="left =", tokens=800, **fields):
    return tracer(change).trace([finding(change, text, **fields)], tokens)[0]


def evidence(repo, change):
    """What decides whether a later push has changed a finding's grounds."""
    return [(s.file, s.code) for s in trace(between(repo, change.base.revision))]


def test_a_trace_follows_the_values_through_a_long_function(change):
    snippets = trace(change)
    inside = code(snippet for snippet in snippets if snippet.label == "in withdraw")
    for line in ("def withdraw", "fee = fee_for", "transaction.atomic", "account.save(left)"):
        assert line in inside
    assert "step_number_60" not in inside
    assert "with account.lock" in labelled(snippets, "calls withdraw")[-1][1]
    assert labelled(snippets, "defines fee_for")[0][0] == "bank/fees.py"
    assert "LIMIT = int(" in labelled(snippets, "declares a value")[0][1]
    assert labelled(snippets, "sets PAY_LIMIT") == [("deploy/app.yml", "PAY_LIMIT: 500")]


@pytest.mark.parametrize("tokens", [0, 60, 200, 500])
def test_a_trace_keeps_to_its_budget(change, tokens):
    snippets = trace(change, tokens=tokens)
    assert sum(estimate_tokens(s.file + s.label + s.code) for s in snippets) <= tokens


def test_unrelated_edits_leave_the_evidence_as_it_was(repo, change):
    before = evidence(repo, change)
    edit(repo, "bank/pay.py", "import os\n", "import os\n" + "import sys\n" * 1000)
    edit(repo, "bank/view.py", "def post", "def other():\n    pass\n\n\ndef post")
    edit(repo, "deploy/app.yml", "env:\n", "env:\n  MORE: 2\n")
    assert evidence(repo, change) == before


@pytest.mark.parametrize(
    "guard",
    [
        "    if amount <= 0:\n        raise ValueError\n",
        "    assert amount > 0\n",
        "    amount = abs(amount)\n",
        "    validate_amount(amount)\n",
        "    reject_if_negative(amount)\n",
        "    if frozen():\n        return\n",
    ],
)
def test_a_guard_added_in_a_caller_changes_the_evidence(repo, change, guard):
    before = evidence(repo, change)
    edit(repo, "bank/view.py", "    step_number_0", guard + "    step_number_0")
    assert evidence(repo, change) != before


def test_a_trace_does_not_depend_on_the_other_findings(repo):
    base = repo.commit({"README.md": ""})
    change = between(repo, base, repo.commit(BANK))
    findings = [finding(change, text) for text in ("left =", "amount // 100", "account.lock")]
    alone = [tracer(change).trace([one], 800)[0] for one in findings]
    assert all(alone)
    assert tracer(change).trace(findings, 800) == alone


def test_removed_lines_are_traced_in_the_old_file_and_marked_so(repo):
    files = {
        "a.py": "def share(total, n):\n    assert n\n    return total / n\n",
        "b.py": "from a import share\n\nshare(9, 0)\n",
    }
    snippets = trace(changed(repo, files, "    assert n\n", ""), "assert n", side="old")
    assert "assert n" in labelled(snippets, "in share, before the change")[0][1]
    assert "assert n" not in labelled(snippets, "in share")[0][1]
    assert labelled(snippets, "calls share") == [("b.py", "share(9, 0)")]


def test_a_spring_service_shows_its_transaction_and_its_nested_key(repo):
    files = {
        "src/Pay.java": """
            @Transactional
            class Pay {
              @Value("${pay.timeout}")
              private int timeout;

              void send() {
                gateway.await(1);
              }
            }
            """,
        "application.yml": "mail:\n  timeout: 5\npay:\n  timeout: 30\n",
    }
    snippets = trace(changed(repo, files, "await(1)", "await(timeout)"), "await")
    assert "@Transactional" in code(snippets)
    assert labelled(snippets, "sets pay.timeout") == [("application.yml", "timeout: 30")]


def test_a_file_without_a_grammar_is_traced_as_nearby_lines(repo):
    rows = "".join(f"row {n}\n" for n in range(1, 31))
    (snippet,) = trace(changed(repo, {"a.sql": rows}, "row 15", "new"), "new")
    assert (snippet.label, snippet.line, snippet.code.count("\n")) == ("nearby", 10, 10)
