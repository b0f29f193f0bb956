import pytest

from cr_core.errors import UsageError
from cr_core.git.trees import WorkTree
from cr_job.rules import load_rules
from cr_job.team.config import Config
from tests.cr_job.rules.changes import RULES_PATH, one_rule, rules_of

RULE = "- id: no-print\n  severity: high\n  message: 请改用日志记录器。\n  regex: print\n"


def load(repo, files, **config):
    repo.write(files)
    return load_rules(WorkTree(repo.path), Config(**config))


@pytest.mark.parametrize(
    "content",
    [
        RULE.replace("\n", "\r\n").encode("utf-8-sig"),
        RULE.encode("utf-16"),
        RULE.replace("id:", "ID:").replace("high", "High"),
        "---\nrules:\n" + RULE + "-\n",
        RULE.replace("- ", "  "),
        RULE.replace("regex: print", "regex: |\n    print"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(repo, content):
    assert load(repo, {RULES_PATH: content}, packs=[]) == rules_of(RULE)


def test_a_team_rule_replaces_the_packs_and_rules_can_be_disabled(repo):
    files = {".review/rules/a/b.yaml": RULE.replace("no-print", "py-debugger")}
    rules = load(repo, files, disable_rules=["JS-debugger"]).rules
    assert [(r.id, r.origin) for r in rules if "debugger" in r.id] == [
        ("py-debugger", ".review/rules/a/b.yaml")
    ]


def test_model_rules_reach_only_their_paths():
    rules = rules_of("""
        - {id: money, severity: high, message: m, paths: [pay/], model: large}
        - {id: everywhere, severity: low, message: m, exceptions: [one, two]}
        - {id: regex, severity: low, message: m, regex: x}
    """)
    assert [(r.id, r.exceptions) for r in rules.for_model(["a.py"])] == [("everywhere", "one; two")]
    assert [r.model for r in rules.for_model(["a.py", "pay/b.py"])] == ["large", None]


def test_the_digest_follows_meaning_and_not_layout():
    assert rules_of(RULE).digest == rules_of(f"# ours\n{RULE}  examples: {{bad: print}}").digest
    assert rules_of(RULE).digest != rules_of(RULE.replace("high", "low")).digest


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("regexp: x", "did you mean `regex`"),
        ("origin: x", "unknown setting `origin`"),
        ("regex: '('", "regex: missing"),
        (r'regex: "\bTODO"', "use single quotes"),
        ("regex: ", "`regex` is empty"),
        ("regex: '((a{1000}){1000}){1000}'", "repeats or nests too much"),
        ("regex: '" + "(" * 3000 + ")" * 3000 + "'", "repeats or nests too much"),
        ("regex: x, pattern: y", "not both"),
        ("regex: x, model: large", "`model` has no meaning"),
        ("regex: (x), rewrite: $2", r"captures nothing as `\$2`"),
        ("pattern: f($A), rewrite: g($B)", r"captures nothing as `\$B`"),
        ("pattern: 'def ((('", "not one piece of code in any language"),
        ("pattern: [f(), 'g(('], language: go", "not one piece of code in go"),
        ("pattern: f(), language: pyton", "did you mean `python`"),
        ("pattern: f(), paths: '*.sql'", "no parser"),
        ("rule: {kind: nonesuch}, language: go", "ast-grep refuses it as go"),
        ("rule: {knid: call}", "knid"),
        ("rule: {kind: call, regex: '('}, language: py", "ast-grep refuses"),
        ("rule: {matches: a}, utils: {a: {matches: a}}", "ast-grep refuses"),
        ("category: style", "category: Input should be"),
    ],
)
def test_a_bad_rule_is_named_with_its_file_and_cause(fields, cause):
    with pytest.raises(UsageError, match=f"^{RULES_PATH}: rule r: .*{cause}"):
        one_rule(fields)


def bomb(level):
    return "a0: &a0 {k: v}\n" + "".join(
        f"a{n + 1}: &a{n + 1} " + level.format(", ".join([f"*a{n}"] * 9)) + "\n" for n in range(30)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (bomb("[{}]"), "with its aliases written out"),
        (bomb("{{<<: [{}]}}"), "with its aliases written out"),
        ("- &a {id: r, rule: *a}", "inside its own anchor"),
        ("- " * 100_000, "nested more than"),
        (RULE + RULE.replace("- ", "  "), "line 5 repeats the key id"),
        (RULE + RULE, "already has this id"),
        ("- {severity: high, message: m}", "rule 1: id: Field required"),
        ("- {id: r, message: m}", "rule r: severity: Field required$"),
        ("just a sentence", "expected a list of rules"),
        ("- id: [", "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(repo, text, cause):
    with pytest.raises(UsageError, match=f"^{RULES_PATH}.*{cause}"):
        load(repo, {RULES_PATH: text})


def test_an_unknown_pack_is_refused(repo):
    with pytest.raises(UsageError, match="did you mean `payments`"):
        load(repo, {}, packs=["payment"])
