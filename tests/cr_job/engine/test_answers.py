"""What becomes of each kind of answer that a model gives."""

import json

import pytest

from cr_core.errors import UsageError
from tests.cr_job.conftest import BASE
from tests.inprocess import review_branch
from tests.servers.loopback import ALWAYS
from tests.servers.model import Reply


def reasons(review):
    return [held.reason for held in review.suppressed]


@pytest.mark.parametrize(
    "answer",
    [
        "{}",
        "null",
        "",
        "Approved.",
        '{"findings": []}',
        '{"checked": [], "findings": []}',
        '{"checked": ["Approved"], "findings": []}',
        '{"checked": [", "], "findings": []}',
        '{"checked": ["all"], "findings": [{"file": "mean.py"',
        Reply('{"checked": ["all"], "findings": []}', "length"),
    ],
)
def test_a_bad_answer_is_incomplete_after_bounded_tries(review, model, answer):
    model.respond = lambda chat: answer
    result = review()
    assert result.exit_code == 3 and result.files[0].status == "failed"
    assert 1 < len(model.chats) <= 15


@pytest.mark.parametrize(
    "wrapping", ["<think>items[0] or {}</think>JSON", "Sure:\n```json\nJSON\n```"]
)
def test_a_whole_answer_is_read_through_thoughts_and_prose(review, model, wrapping):
    model.plant("/ count")
    model.respond = lambda chat: wrapping.replace("JSON", json.dumps(model.review(chat)))
    assert review().exit_code == 1


def test_an_answer_that_runs_out_of_tokens_splits_the_unit(review, shop, model):
    shop.commit({"other.py": "x = 1 / count\n"})
    model.plant("/ count")
    model.respond = lambda chat: Reply("{", "length") if len(chat.files) > 1 else model.review(chat)
    result = review()
    assert (result.status, len(result.findings)) == ("complete", 2)


def test_a_server_that_hangs_is_incomplete(review, model):
    model.inject("hang", "POST .*/completions", times=ALWAYS)
    result = review(settings={"model_timeout": 0.3})
    assert result.exit_code == 3 and "no answer within" in result.files[0].reason


@pytest.mark.parametrize("flavour", ["llamacpp", "ollama"])
def test_other_servers_work(review, model, flavour):
    model.flavour = flavour
    model.plant("/ count")
    assert review(settings={"model_context": 8192}).exit_code == 1


def test_a_server_with_no_context_size_needs_the_setting(review, model):
    model.flavour = "ollama"
    with pytest.raises(UsageError, match="CR_MODEL_CONTEXT"):
        review()


def test_a_prompt_that_the_server_cut_is_incomplete(review, shop, model):
    shop.commit({"long.py": "".join(f"value_{n} = compute({n})\n" for n in range(600))})
    model.flavour, model.context = "ollama", 2048
    result = review(settings={"model_context": 32768})
    assert result.exit_code == 3 and "cut the prompt" in result.files[0].reason


def test_the_least_confidence_is_the_verifiers_and_at_fast_depth_the_finders(review, model):
    model.plant("/ count", confidence=0.1)
    model.plant("len(items)", confidence=0.99)
    model.judge("len(items)` is wrong", "confirmed", confidence=0.69)
    result = review()
    assert [finding.line for finding in result.gating] == [3]
    assert reasons(result) == ["confidence 0.69 is below 0.7"]
    result = review(depth="fast")
    assert [finding.line for finding in result.gating] == [2]
    assert reasons(result) == ["confidence 0.1 is below 0.7"]


@pytest.mark.parametrize(
    ("found", "verified", "expected"),
    [
        ({"severity": "medium", "must_fix": False}, {}, ("low", False)),
        ({"severity": "high", "must_fix": False}, {"must_fix": False}, ("high", True)),
        ({"severity": "medium"}, {"must_fix": False}, ("low", False)),
        ({"severity": "low", "must_fix": False}, {"severity": "critical"}, ("critical", True)),
        ({"severity": "low"}, {}, ("low", True)),
    ],
)
def test_a_grave_finding_is_must_fix_and_a_minor_one_is_low(
    review, model, found, verified, expected
):
    model.plant("/ count", **found)
    model.judge("count", "confirmed", **verified)
    assert [(one.severity, one.must_fix) for one in review().findings] == [expected]


def test_the_test_outline_is_the_verifiers_own_or_absent(review, model):
    model.plant("/ count")
    model.plant("len(items)")
    model.judge("/ count` is wrong", "confirmed", test="mean([]) should raise ValueError.")
    outlines = [finding.test_outline for finding in review().findings]
    assert outlines == ["", "mean([]) should raise ValueError."]


def test_a_full_list_is_continued(review, shop, model):
    shop.commit({"many.py": "".join(f"share_{n} = {n} / parts\n" for n in range(30))})
    model.plant("/ parts")

    def respond(chat):
        answer = model.review(chat)
        if chat.schema == "Findings":
            unsaid = [
                one for one in answer["findings"] if f"many.py:{one['line']} " not in chat.prompt
            ]
            answer["findings"] = [one | {"message": f"Fault {one['line']}."} for one in unsaid[:12]]
        return answer

    model.respond = respond
    assert len(review(depth="fast").findings) == 30 and len(model.chats) == 3


def test_a_loop_is_sampled_again_before_the_unit_is_split(review, shop, model):
    shop.commit({"other.py": "x = 1 / count\n"})
    model.plant("/ count")
    loop = '{"checked": ["' + "the sum and the count, " * 300
    model.respond = lambda chat: loop if len(model.chats) == 1 else model.review(chat)
    assert len(review().gating) == 2
    first, second = model.asked("Findings")
    assert first.prompt == second.prompt
    assert 0 < first.body["temperature"] < second.body["temperature"]


@pytest.mark.parametrize("thinking", [False, True])
def test_every_answer_has_room_for_reasoning(review, model, thinking):
    model.plant("/ count")
    thought = "".join(f"Step {n} of the reasoning. " for n in range(1500 if thinking else 300))
    model.respond = lambda chat: f"<think>{thought}</think>{json.dumps(model.review(chat))}"
    assert review(settings={"model_thinking": thinking}).exit_code == 1
    assert [c.body["chat_template_kwargs"] for c in model.chats] == [
        {"enable_thinking": thinking}
    ] * 2


@pytest.mark.parametrize(
    ("verdict", "fields", "code", "listed"),
    [
        ("confirmed", {}, 1, ["high"]),
        ("confirmed", {"severity": "low"}, 0, ["low"]),
        ("confirmed", {"scope": "escalate"}, 1, ["high"]),
        ("confirmed", {"scope": "follow-up"}, 1, ["high"]),  # the line is new, whatever it says
        ("unsure", {}, 0, ["high"]),
        ("refuted", {}, 0, []),
        ("nonsense", {}, 3, ["high"]),
    ],
)
def test_the_verdict_keeps_drops_or_regrades(review, model, verdict, fields, code, listed):
    model.plant("/ count")
    model.judge("count", verdict, **fields)
    result = review()
    assert (result.exit_code, [f.severity for f in result.findings]) == (code, listed)
    assert bool(result.suppressed) == (verdict == "refuted")


def test_a_fault_that_was_already_there_does_not_gate(shop, model):
    shop.commit({"cart.py": BASE.replace("return result", "return round(result)")})
    model.plant("result += price", scope="follow-up")
    result = review_branch(shop, model, fail_on="low")
    assert result.exit_code == 0 and result.findings[0].scope == "follow-up"


def test_the_verifier_shares_the_units_prefix_and_sees_the_callers(review, shop, model):
    shop.commit_to(
        "main", {"use.py": "from mean import mean\n\n\ndef report():\n    return mean([])\n"}
    )
    shop.git("merge", "--no-edit", "main")
    model.plant("/ count")
    review()
    find, verify = model.chats
    assert verify.prompt.startswith(find.prompt.rpartition("## Task")[0])
    assert "mean([])" in verify.prompt


def test_fast_asks_once_and_deep_looks_across_units(review, shop, model):
    model.plant("/ count")
    assert review(depth="fast").exit_code == 1 and len(model.chats) == 1
    body = "".join(f"    value_{n} = NAME({n})\n" for n in range(300))
    shop.commit({f"{name}.py": f"def {name}():\n" + body.replace("NAME", name) for name in "ab"})
    model.context = 8192
    review(depth="deep")
    overview = next(chat for chat in model.chats if "declarations only" in chat.prompt)
    assert {"a.py", "b.py"} <= set(overview.files) and "value_1" not in overview.prompt


def test_a_panel_merges_findings_and_names_who_raised_them(review, model):
    model.names = ["one", "two"]
    model.plant("/ count")

    def respond(chat):
        answer = model.review(chat)
        if chat.body["model"] == "two" and chat.schema == "Findings":
            own = {"quote": "count = len(items)", "message": "Fails on a generator."}
            answer["findings"].append(answer["findings"][0] | own)
        return answer

    model.respond = respond
    result = review(models=("one", "two"))
    assert {f.line: f.models for f in result.findings} == {2: ["two"], 3: ["one", "two"]}


def test_a_second_fault_on_a_line_survives_the_first_ones_refutation(review, model):
    model.plant("/ count", message="The sum may be a string.")
    model.plant("/ count", message="Division by zero.")
    model.judge("a string", "refuted")
    assert [finding.message for finding in review().gating] == ["Division by zero."]
