"""The model asks for code, and git answers."""

import pytest

from tests.inprocess import review_branch, review_mr

TOKEN = "glpat-" + "Zx81Kq0vLm3Tt9RbWc7H"
FAR = {
    "far/limits.py": f"PAGE_LIMIT = 50\nDEPLOY_TOKEN = '{TOKEN}'\n\n\n"
    "def clamp_size(n):\n    return min(n, 99)\n",
    "far/en.json": '{\n  "cart.empty": "Nothing here"\n}\n',
    "far/mail.py": "def notify(order):\n    send(order, '退款邮件')\n",
    "far/.env": "DATABASE_NOTE=only-in-the-env-file\n",
    "far/private/notes.py": "EXCLUDED_NAME = 'not for the model'\n",
    "far/private/package-lock.json": '{"left-pad": "2.0.0"}\n',
    "package-lock.json": '{"left-pad": "1.0.0-locked"}\n',
    ".review/config.yml": "exclude: ['far/private/**']\n",
}


@pytest.fixture(autouse=True)
def far_files(shop):
    shop.commit_to("main", FAR)
    shop.git("merge", "--no-edit", "main")


@pytest.fixture
def project(gitlab, shop):
    shop.git("checkout", "-q", "main")
    return gitlab.add_project(shop)


def asking(model, schema, *needs):
    """Every answer of this schema asks for these, each a text or a text and a path."""
    pairs = [(need, None) if isinstance(need, str) else need for need in needs]
    need = {"need": [{"text": text, "path": path} for text, path in pairs]}
    model.respond = lambda chat: model.review(chat) | (need if chat.schema == schema else {})


def results(chat):
    return chat.prompt.partition("## Search results")[2].partition("## Task")[0]


@pytest.mark.parametrize(
    ("need", "expected"),
    [
        ("clamp_size", "6      return min(n, 99)"),
        ("limits.clamp_size(", "return min(n, 99)"),
        (("cart.empty", "en.json"), '"cart.empty": "Nothing here"'),
        (("PAGE_LIMIT", "elsewhere/"), "Not under that path"),
        (("", "far/en.json"), "Nothing here"),
        ("far/en.json", "Nothing here"),
        ("no_such_name", "Not found"),
        ("邮件", "send(order, '退款邮件')"),
        ("nd", "Too short"),
        ("--output=x", "Not found"),
        (("left-pad", "package-lock"), "Matches not shown: package-lock.json (1)."),
    ],
)
def test_a_need_is_answered_after_the_same_prefix(review, model, need, expected):
    asking(model, "Findings", need)
    assert review().status == "complete"
    first, second = model.chats
    assert second.prompt.startswith(first.prompt.rpartition("## Task")[0])
    assert expected in results(second)


def test_secret_and_excluded_files_are_never_fetched(review, model):
    needs = ["DEPLOY_TOKEN", "DATABASE_NOTE", ("", "far/.env"), "EXCLUDED_NAME", ("", "../../etc")]
    asking(model, "Findings", *needs)
    review()
    shown = results(model.chats[1])
    assert "DEPLOY_TOKEN = '[REDACTED]'" in shown
    assert not any(text in shown for text in (TOKEN, "only-in-the-env", "not for the model"))


def test_the_answer_does_not_tell_whether_a_guess_at_a_secret_is_right(review, model):
    asking(model, "Findings", TOKEN[8:14], "Zq00aB")
    review()
    right, wrong = results(model.chats[1]).strip().split("\n")[1:]
    assert right.partition(": ")[2] == wrong.partition(": ")[2]


@pytest.mark.parametrize(
    ("depth", "finds", "verifies"), [("fast", 1, 0), ("standard", 2, 2), ("deep", 4, 3)]
)
def test_the_rounds_are_bounded_by_depth(review, model, depth, finds, verifies):
    model.plant("/ count")
    model.respond = lambda chat: (
        model.review(chat) | {"need": [{"text": f"name_{len(model.chats)}"}]}
    )
    assert review(depth=depth).exit_code == 1
    assert (len(model.asked("Findings")), len(model.asked("Verification"))) == (finds, verifies)


def test_findings_from_before_and_after_a_look_up_are_kept_and_verified_with_it(review, model):
    def respond(chat):
        model.forget()
        model.plant("len(items)" if "PAGE_LIMIT = 50" in chat.prompt else "/ count")
        return model.review(chat) | {"need": [{"text": "PAGE_LIMIT", "path": None}]}

    model.respond = respond
    assert [finding.line for finding in review().gating] == [2, 3]
    assert ["PAGE_LIMIT = 50" in chat.prompt for chat in model.asked("Verification")] == [True] * 2


def test_a_failed_second_question_keeps_the_findings_and_is_incomplete(review, model):
    model.plant("/ count", "medium")
    asking(model, "Findings", "PAGE_LIMIT")
    answer = model.respond
    model.respond = lambda chat: "{}" if "Go on reviewing" in chat.prompt else answer(chat)
    result = review()
    assert (result.exit_code, [one.verdict for one in result.findings]) == (3, ["confirmed"])


def test_a_refutation_is_checked_again_when_what_was_fetched_changes(project, model):
    def respond(chat):
        if chat.schema == "Findings":
            return model.review(chat)
        if "PAGE_LIMIT = 50" in chat.prompt:
            return {"verdict": "refuted", "evidence": ["PAGE_LIMIT = 50"]}
        if "Search results" in chat.prompt:
            return {"verdict": "confirmed"}
        return {"verdict": "unsure", "need": [{"text": "PAGE_LIMIT", "path": None}]}

    mr = project.open_mr({"pages.py": "pages = total / setting()\n"})
    model.plant("total /")
    model.respond = respond
    assert review_mr(mr, model, fail_on="high").exit_code == 0
    mr.push({"README.md": "Pages.\n"})
    assert review_mr(mr, model, fail_on="high").exit_code == 0
    assert len(model.asked("Verification")) == 2
    mr.push({"far/limits.py": "PAGE_LIMIT = 0\n"})
    assert review_mr(mr, model, fail_on="high").exit_code == 1


def test_without_a_checkout_exact_paths_are_read_and_the_review_says_so(project, model, tmp_path):
    mr = project.open_mr({"pages.py": "pages = total / setting()\n"})
    (elsewhere := tmp_path / "elsewhere").mkdir()
    asking(model, "Findings", ("PAGE_LIMIT", "far/limits.py"), "clamp_size")
    review = review_mr(mr, model, folder=elsewhere)
    shown = results(model.chats[1])
    assert "PAGE_LIMIT = 50" in shown and "only the changed files and exact paths" in shown
    assert {step.name: step.status for step in review.steps}["context"] == "degraded"


def test_the_listing_is_one_numbered_stretch_with_the_marks_in_place(shop, model):
    before = "def f(x):\n" + "".join(f"    x += {n}\n" for n in range(12)) + "    return x\n"
    shop.commit_to("main", {"f.py": before})
    shop.git("merge", "--no-edit", "main")
    shop.commit({"f.py": before.replace("+= 0", "-= 0").replace("return x", "return -x")})
    review_branch(shop, model)
    listing = model.chats[0].prompt.partition("### f.py\n")[2].partition("\n\n")[0]
    assert listing.split("\n") == [
        "1  def f(x):",
        " -     x += 0",
        "2+     x -= 0",
        *(f"{n + 2}      x += {n}" for n in range(1, 12)),
        "  -     return x",
        "14+     return -x",
    ]
