from pathlib import Path

import pytest

from cr_core.errors import UsageError
from cr_job.rules import RuleSet
from tests.cr_job.rules.changes import default_pack, findings_of, one_rule, rules_of

# A line of flow_safe.txt or flow_faulty.txt is a suffix and the code that goes in here.
AROUND = {
    "php": "<?php // 订单\n…\n",
    "cs": "class A : Controller { // 订单\n[HttpGet] public void F(string name) {\n…\n}\n}\n",
    "kt": "fun f(@RequestParam name: String) { // 订单\n…\n}\n",
    "rs": "async fn f(Path((org, name)): Path<(String, String)>) { // 订单\n…\n}\n",
    "java": "class A { void f() {\n…\n} }\n",
    "go": "package a\nfunc f() {\n…\n}\n",
}
TEAM_RULE = """
- id: input-run
  severity: high
  language: python
  message: "`$VALUE` is typed by the user."
  rule: {kind: argument_list, follows: {regex: ^run$}}
  flow:
    source: {pattern: input()}
    carrier: {kind: binary_operator}
    assignment: {pattern: $TARGET = $TEXT}
    check: {pattern: is_known($_)}
    function: {kind: function_definition}
"""


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("run(input())", ["input()"]),
        ("a = input()\nb = 'ls ' + a\nc = b\nrun(c)", ["c"]),
        ("a = input()\nrun(a)\nis_known(a)", ["a"]),
        ("a = input()\nb = a\nis_known(a)\nrun(b)", []),
        ("a = input()\na = quote(a)\nrun(a)", []),
        ("run(a)\na = input()", []),
        ("a['k'] = input()\nrun(a[\"k\"])", ['a["k"]']),
        ("a['k'] = input()\na = load()\nrun(a['k'])", []),
        ("def f():\n    a = input()\ndef g(a):\n    run(a)", []),
        ("def f(a):\n    is_known(input())\ndef g():\n    run(input())", ["input()"]),
    ],
)
def test_a_teams_rule_follows_text_in_order_and_within_a_function(repo, code, values):
    findings = findings_of(rules_of(TEAM_RULE), repo, {"a.py": code + "\n"})
    assert [finding.message.split("`")[1] for finding in findings] == values


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("binary_operator", "binary_oprator", "binary_oprator"),
        ("    source: {pattern: input()}\n", "", "source"),
        ("$TARGET", "$NAME", "TARGET"),
    ],
)
def test_a_faulty_flow_is_refused_with_its_cause(right, wrong, cause):
    with pytest.raises(UsageError, match=f"rule input-run: .*{cause}"):
        rules_of(TEAM_RULE.replace(right, wrong))


def test_a_pattern_can_name_the_part_that_matters(repo):
    rule = one_rule(
        "language: python, pattern: 'run($VALUE, $$$)', flow: {source: {pattern: input()}, "
        "assignment: {pattern: $TARGET = $TEXT}, function: {kind: function_definition}}"
    )
    code = "a = input()\nrun(a, 1)\nrun('ls', a)\n"
    assert [f.line for f in findings_of(rule, repo, {"a.py": code})] == [2]


def test_a_rule_for_several_languages_may_list_each_ones_kinds(repo):
    rule = "language: [python, java], rule: {any: [kind: call, kind: method_invocation]}"
    files = {"a.py": "f()\n", "A.java": "class A { int a = f(); }\n"}
    assert {f.file for f in findings_of(one_rule(rule), repo, files)} == set(files)
    with pytest.raises(UsageError, match="metod_invocation"):
        one_rule(rule.replace("method", "metod"))


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("is_faulty", [False, True])
def test_the_default_pack_tells_safe_code_from_faulty(repo, is_faulty, start, line_end):
    cases = Path(__file__).with_name("flow_faulty.txt" if is_faulty else "flow_safe.txt")
    files, lines = {}, {}
    for number, line in enumerate(cases.read_text(encoding="utf-8").splitlines()):
        suffix, code = line.split(" ", 1)
        text = AROUND.get(suffix, "…\n").replace("…", code.replace("⏎", "\n"))
        path = f"case{number}.{suffix}"
        files[path], lines[path] = start + text.replace("\n", line_end), line
    rules = RuleSet(tuple(rule for rule in default_pack().rules if rule.flow))
    found = {lines[finding.file] for finding in findings_of(rules, repo, files)}
    assert found == (set(lines.values()) if is_faulty else set())


def test_text_is_reported_where_it_is_joined_and_not_again_where_it_is_printed(repo):
    code = "<?php\n$html = '<p>' . $_GET['name'];\necho $html;\necho $_GET['name'];\n"
    assert [f.line for f in findings_of(default_pack(), repo, {"a.php": code})] == [2, 4]


def test_a_new_use_of_an_old_variable_is_found(repo):
    old = "<?php\n$code = $_POST['c'];\n"
    findings = findings_of(default_pack(), repo, {"a.php": old + "eval($code);\n"}, {"a.php": old})
    assert [(f.rule_id, f.line) for f in findings] == [("php-request-executed", 3)]


def test_a_long_script_is_judged_whole(repo):
    step = "if (isset($_GET['q'])) { $q = (int) $_GET['q']; }\n$sql .= \" AND id = $q\";\n"
    code = f"<?php\n{step * 1500}eval($_POST['c']);\n"
    assert [f.line for f in findings_of(default_pack(), repo, {"a.php": code})] == [3002]
