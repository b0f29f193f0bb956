import re

import pytest

from cr_core.git.diff import as_added
from cr_core.git.trees import EmptyTree
from cr_job.rules import RuleSet, load_rules, run_rules, structure
from cr_job.rules.examples import problems
from cr_job.rules.load import PACKS_FOLDER, pack_names, pack_rules, parse_rules
from cr_job.team.config import Config
from tests.cr_job.rules.changes import default_pack, findings_of

SHIPPED = [rule for pack in pack_names() for rule in pack_rules(pack, "en")]
CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.mark.parametrize("rule", SHIPPED, ids=lambda rule: rule.id)
def test_each_rule_agrees_with_its_examples(rule):
    assert rule.examples.bad and rule.examples.good
    assert bool(rule.rewrite) == bool(rule.examples.fixed)
    if rule.detector != "model":
        assert list(problems(rule)) == []


def test_packs_pass_the_checks_that_loading_them_skips():
    files = sorted(PACKS_FOLDER.rglob("*.yml"))
    ids = [r.id for file in files for r in parse_rules(file.read_text("utf-8"), file.name, "en")]
    assert sorted(ids) == sorted({rule.id for rule in SHIPPED})


def test_the_default_pack_needs_no_model():
    assert {rule.detector for rule in default_pack().rules} == {"ast", "regex"}


@pytest.mark.parametrize("language", ["zh", "zh-CN", "zh_cn"])
def test_every_text_comes_in_chinese(language):
    for rule in load_rules(EmptyTree(), Config(packs=pack_names(), language=language)).rules:
        texts = (rule.message, rule.title, rule.description, rule.fix, rule.exceptions)
        assert all(CHINESE.search(text) for text in texts if text), rule.id


def test_another_language_gets_english():
    assert pack_rules("default", "de") == pack_rules("default", "en")


@pytest.mark.parametrize("rule", [r for r in SHIPPED if r.detector == "ast"], ids=lambda r: r.id)
def test_no_message_shows_an_unfilled_metavariable(rule):
    suffixes = [".py", ".java", ".go", ".js", ".c", ".cpp", ".cs", ".php", ".kt", ".rs"]
    files = [
        as_added(f"a{n}{s}", code) for n, code in enumerate(rule.examples.bad) for s in suffixes
    ]
    findings = run_rules(RuleSet((rule,)), files, EmptyTree()).findings
    assert findings
    names = structure.METAVARIABLE.findall(f"{rule.message} {rule.fix}")
    assert not [f.message for f in findings if any(name in f.message for name in names)]


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("A.java", "class A {{ void f() {{\n{}\n}} }}"),
        ("a.js", "function f() {{\n{}\n}}"),
        ("a.ts", "function f(): void {{\n{}\n}}"),
        ("a.tsx", "function f() {{\n{}\nreturn <b/>\n}}"),
        ("a.c", "void f() {{\n{}\n}}"),
        ("a.cpp", "void f() {{\n{}\n}}"),
        ("a.go", "package a\nfunc f() {{\n{}\n}}"),
        ("A.cs", "class A {{ void F() {{\n{}\n}} }}"),
        ("a.php", "<?php function f() {{\n{}\n}}"),
        ("a.kt", "fun f() {{\n{}\n}}"),
        ("a.rs", "fn f() {{\n{}\n}}"),
    ],
)
def test_shared_rules_fire_in_each_of_their_languages(path, template):
    faults = {
        "null-then-dereference": "if (user == null && user.active) { run(); }",
        "always-unequal": "if (code != 200 || code != 204) { run(); }",
        "same-operands": "if (a.rank > a.rank) { run(); }",
        "empty-if": "if (paid);",
        "assignment-as-condition": "if (paid = true) { run(); }",
        "exception-not-thrown": 'new Exception("late");',
        "comparison-discarded": "if (paid) {\n  code == 200;\n}",
        "repeated-condition": " if (code == 1) {\n  a();\n } else if (code == 1) {\n  b();\n }",
        "java-week-year": 'at = SimpleDateFormat("YYYY-MM-dd");',
    }
    for rule in default_pack().rules:
        if rule.id in faults and rule.applies_to(path):
            code = faults[rule.id]
            if path.endswith(".php"):
                code = re.sub(r"\b(user|code|paid|a(?=\.))", r"$\1", code).replace(".", "->")
            file = as_added(path, template.format(code))
            assert run_rules(RuleSet((rule,)), [file], EmptyTree()).findings, rule.id


def test_minified_lines_are_left_alone(repo):
    code = "if(a===NaN)f();" * 100 + "\nif (a === NaN) f()\n"
    assert [f.line for f in findings_of(default_pack(), repo, {"lib.js": code})] == [2]


@pytest.mark.parametrize(
    ("path", "fires"),
    [("src/main/java/com/example/Dao.java", True), ("src/test/java/shop/DaoTest.java", False)],
)
def test_rules_about_production_code_skip_tests(repo, path, fires):
    code = 'class A { void f() { query("SELECT a FROM t WHERE b = " + req.getParameter("b")); } }'
    assert bool(findings_of(default_pack(), repo, {path: code})) == fires


@pytest.mark.parametrize(
    ("packs", "ids"), [(["default"], []), (["default", "risks"], ["py-sql-injection"])]
)
def test_sql_joined_from_a_parameter_is_only_a_risk(repo, packs, ids):
    code = """def find(db, name):\n    db.execute(f"SELECT a FROM t WHERE b = '{name}'")\n"""
    rules = load_rules(EmptyTree(), Config(packs=packs))
    assert [f.rule_id for f in findings_of(rules, repo, {"dao.py": code})] == ids
