import pytest

from cr_core.errors import UsageError
from tests.cr_job.rules.changes import default_pack, findings_of, rules_of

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
        ("    check: {pattern: is_known($_)}\n", "", "check"),
    ],
)
def test_a_faulty_flow_is_refused_with_its_cause(right, wrong, cause):
    with pytest.raises(UsageError, match=f"rule input-run: .*{cause}"):
        rules_of(TEAM_RULE.replace(right, wrong))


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
