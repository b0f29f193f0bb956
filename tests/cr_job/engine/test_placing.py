"""Where a finding goes, and what becomes of its suggestion."""

import pytest

from tests.inprocess import review_branch


@pytest.mark.parametrize(
    "fields",
    [
        {"line": 900},
        {"quote": "+    return sum(items) / count"},
        {"quote": "sum(items)/count"},
        {"file": "b/mean.py"},
        {"quote": "3+     return sum(items) / count"},
        {"quote": "`return sum(items) / count`"},
        {"quote": "return sum(item) / count;"},
        {"quote": "return sum(items) / count;", "line": 900},
        {"quote": "return sum(...) / count"},
        {"quote": "def mean(items):\n    return sum(items) / count"},
    ],
)
def test_the_quote_decides_the_place(review, model, fields):
    model.plant("/ count", **fields)
    assert [(f.file, f.line, f.end_line) for f in review().findings] == [("mean.py", 3, 3)]


def test_a_misquote_is_asked_for_again(review, model):
    def respond(chat):
        answer = model.review(chat)
        if len(model.chats) == 1:
            answer["findings"][0]["quote"] = "average = total // n"
        return answer

    model.plant("/ count")
    model.respond = respond
    result = review()
    assert (result.status, [finding.line for finding in result.findings]) == ("complete", [3])
    assert "quote no line of the change" in model.chats[1].prompt


@pytest.mark.parametrize(
    ("severity", "code", "verdict"), [("high", 3, "unverified"), ("medium", 0, "unsure")]
)
def test_a_finding_with_no_place_stays_visible(review, model, severity, code, verdict):
    model.plant("/ count", severity, quote="average = total // n")
    result = review()
    assert (result.exit_code, [finding.verdict for finding in result.findings]) == (code, [verdict])
    assert len(model.chats) == 2


def test_a_fault_in_unchanged_code_goes_on_the_nearest_change_and_names_its_line(shop, model):
    body = "".join(f"    step_{n}()\n" for n in range(8))
    shop.commit_to("main", {"job.py": f"def run(path):\n    path.unlink()\n{body}    return 1\n"})
    shop.git("merge", "--no-edit", "main")
    shop.commit({"job.py": f"def run(path):\n    path.unlink()\n{body}    return path.stat()\n"})
    model.plant("path.unlink()", message="The file is gone.", suggestion="pass")
    [finding] = review_branch(shop, model).findings
    assert (finding.line, finding.suggestion) == (11, None)
    assert finding.message == "`job.py:2`: The file is gone."


@pytest.mark.parametrize("theirs", ["\t", "  ", "    "])
@pytest.mark.parametrize("ours", ["\t", "  ", "    "])
def test_a_suggestion_takes_the_files_indentation(shop, model, theirs, ours):
    code = "function mean(xs) {\n>if (xs) {\n>>return sum(xs) / xs.length;\n>}\n}\n"
    fix = ">>if (!xs.length) {\n>>>return 0;\n>>}\n>>return sum(xs) / xs.length;"
    shop.commit({"mean.js": code.replace(">", theirs)})
    model.plant("/ xs.length", suggestion=fix.replace(">", ours))
    assert review_branch(shop, model).findings[0].suggestion == fix.replace(">", theirs)


@pytest.mark.parametrize(
    ("quote", "proposed", "expected"),
    [
        ("return sum(items) / count", "return 0", "    return 0"),
        ("sum(items) / count", "fmean(items)", "    return fmean(items)"),
        ("sum(items) / count", "return fmean(items)", "    return fmean(items)"),
        (
            "return sum(items) / count",
            "if not count:\n    return 0\nreturn 1",
            "    if not count:\n        return 0\n    return 1",
        ),
        (
            "return sum(items) / count",
            "if not count:\n        return 0\n    return 1",
            "    if not count:\n        return 0\n    return 1",
        ),
        ("+    return sum(items) / count", "+    return 0", "    return 0"),
        ("3+     return sum(items) / count", "3+     return 0", "    return 0"),
        ("return sum(item) / count", "return 0", None),
        ("return sum(items) / count", "Check that count is not zero first.", None),
        ("return sum(items) / count", "return sum(items) / count", None),
        ("return sum(items) / count", "", None),
    ],
)
def test_a_suggestion_fits_its_lines_or_is_dropped(review, model, quote, proposed, expected):
    model.plant("/ count", quote=quote, suggestion=proposed)
    assert review().findings[0].suggestion == expected


def test_on_a_release_branch_only_serious_faults_get_a_fix(review, shop, model):
    shop.write({".review/config.yml": "release_branches: [main]\n"})
    model.plant("/ count", suggestion="return 0")
    model.plant("len(items)", category="performance", suggestion="count = 1")
    result = review()
    assert {f.category: bool(f.suggestion) for f in result.gating} == {
        "bug": True,
        "performance": False,
    }


def test_one_broken_fix_does_not_cost_the_others_theirs(review, model):
    model.plant("/ count", suggestion="return (")
    model.plant("len(items)", suggestion="count = 1")
    assert [finding.suggestion for finding in review().findings] == ["    count = 1", None]
