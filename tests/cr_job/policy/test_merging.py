"""How the layers of a policy and a repository's own files add up."""

import pytest

from cr_core.errors import UsageError
from cr_job.domain.options import Options

RULE = "- {id: no-print, severity: %s, message: No print., regex: 'print\\('%s}\n"
LOCKED = {"rules/a.yml": RULE % ("high", ", locked: true")}


def rule(files, id_):
    return next((one for one in files.rules.rules if one.id == id_), None)


def test_the_nearest_value_wins_and_lists_add_up(merged):
    policy = {
        "config.yml": "language: zh\ndepth: fast\nexclude: [docs/]\npacks: [default, risks]\n",
        "groups/acme/config.yml": "depth: deep\nmax_comments: 4\n",
        "groups/Acme/Shop/config.yml": "max_comments: 5\npacks: [payments, '!risks']\n",
        "groups/acme/shop/api/config.yml": "review_drafts: true\n",
        "groups/acme/sho/config.yml": "fail_on: low\n",
        "groups/acme/pay/config.yml": "fail_on: [not valid\n",
    }
    team, _ = merged(policy, {"config.yml": "exclude: gen/\nlanguage: en\n"})
    config = team.config
    assert (config.language, config.depth, config.max_comments) == ("en", "deep", 5)
    assert (config.review_drafts, config.fail_on) == (True, "never")
    assert (config.exclude, config.packs) == (["docs/", "gen/"], ["default", "payments"])
    assert team.origins["exclude"] == ["policy:config.yml", ".review/config.yml"]
    assert merged(policy, {"config.yml": "exclude: []\n"})[0].config.exclude == []


def test_a_lower_layer_replaces_disables_and_enables_an_unlocked_rule(merged):
    policy = {"rules/a.yml": RULE % ("high", "")}
    assert (
        rule(merged(policy, {"rules/b.yml": RULE % ("low", "")})[1], "no-print").severity == "low"
    )
    policy["groups/acme/config.yml"] = "disable_rules: no-print\n"
    assert not rule(merged(policy)[1], "no-print")
    assert rule(merged(policy, project="other/api")[1], "no-print")
    assert rule(merged(policy, {"config.yml": "disable_rules: ['!no-print']\n"})[1], "no-print")


def test_a_locked_setting_holds_against_groups_the_repository_and_flags(merged):
    policy = {
        "config.yml": "fail_on: high\nlocked: [fail-on, exclude]\n",
        "groups/acme/config.yml": "fail_on: low\n",
        "groups/acme/shop/config.yml": "fail_on: high\n",
    }
    options = Options("", fail_on="never", depth="fast")
    team, _ = merged(policy, {"config.yml": "exclude: '*'\n"}, options=options)
    assert (team.config.fail_on, team.config.exclude, team.config.depth) == ("high", [], "fast")
    attempts = ["policy:groups/acme/config.yml", ".review/config.yml", "--fail-on"]
    assert [one.where for one in team.refusals] == attempts


@pytest.mark.parametrize(
    "own",
    [
        {"config.yml": "disable_rules: [No-Print]\n"},
        {"rules/b.yml": RULE % ("low", "")},
        {"rules/b.yml": (RULE % ("low", ", locked: true")).replace("no-print", "NO-PRINT")},
    ],
)
def test_a_locked_rule_is_neither_disabled_nor_redefined(merged, own):
    _, files = merged(LOCKED, own)
    assert [r.severity for r in files.rules.rules if r.id.lower() == "no-print"] == ["high"]
    [refusal] = files.rules.refusals
    assert (refusal.where, refusal.locked_by) == (f".review/{min(own)}", "policy:rules/a.yml")


def test_a_shipped_rule_is_locked_by_its_id_or_with_the_packs(merged):
    first, second = (r.id for r in merged({"config.yml": "depth: fast"})[1].rules.rules[:2])
    _, files = merged({"config.yml": f"locked: [{first}]"}, {"config.yml": "packs: []"})
    assert [one.id for one in files.rules.rules] == [first]
    assert [one.name for one in files.rules.refusals] == [first]
    policy = {"config.yml": f"locked: packs\ndisable_rules: [{second}]"}
    _, files = merged(policy, {"config.yml": f"disable_rules: [{first}]"})
    assert rule(files, first) and not rule(files, second)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"README.md": "Ours", "config.yml": "# language: zh\n"}, "is empty"),
        ({"config.yml": "depth: fast", "rules/a.yml": "\n"}, "policy:rules/a.yml: it is empty"),
        ({"config.yml": "langauge: zh"}, "policy:config.yml: .*did you mean `language`"),
        ({"config.yml": "locked: [failon]"}, "policy:config.yml: .*did you mean `fail_on`"),
        ({"groups/acme/config.yml": "packs: risk"}, "policy:groups/acme/config.yml: .*`risks`"),
        (LOCKED | {"config.yml": "disable_rules: no-print"}, "both locked and"),
        ({"config.yml": "locked: true"}, r"as in `locked: \[fail_on"),
        ({"config.yml": "locked: {fail_on: high}"}, r"as in `locked: \[fail_on"),
        ({"config.yml": "locked: [lesson/3333282b]"}, "write it as a rule in rules/"),
        ({"config.yml": "language:\xa0zh\ndepth: fast"}, "line 1 has a no-break"),
        ({"config.yml": "# 设置：全部\ndepth: fast\nlanguage：zh\n"}, "line 3 has a no-break"),
        ({"config.yml": "exclude:\n\u3000- gen\ndepth: fast"}, "line 2 has a no-break"),
        ({"standards/a.docx": "PK"}, "only files that end in .md"),
        ({"confg.yml": "depth: fast"}, "did you mean `config.yml`"),
        ({"group/acme/config.yml": "depth: fast"}, "did you mean `groups`"),
        ({"acme/config.yml": "depth: fast"}, "policy:acme/config.yml: reviews would not read"),
        ({"groups/config.yml": "depth: fast"}, "belongs in a group's folder"),
        ({"groups/acme/rule/a.yml": "[]"}, "did you mean `rules`"),
        ({"groups/acme/standard/a.md": "Never."}, "did you mean `standards`"),
        ({"groups/acme/.review/config.yml": "depth: fast"}, "`.review` cannot be part"),
        ({"groups/acme/comments/config.yml": "depth: fast"}, "@comments"),
        ({"groups/acme/accepted.md": "a", "groups/ACME/accepted.md": "b"}, "folder too"),
        ({"rules/a.json": "[]"}, "only files that end in .yml"),
        ({"comments/a.csv": "comment,severity\nNo floats,7\n"}, "policy:comments/a.csv, row 2"),
        ({"rules/a.yml": RULE % ("low", ", url: 'javascript:alert(1)'")}, "url: give a whole"),
        ({"rules/a.yml": RULE % ("low", ", url: 'https://me:pw@wiki.example/a'")}, "user name"),
        ({"rules/a.yml": RULE % ("low", ', url: "https://wiki.example/a\\n/close"')}, "one addr"),
    ],
)
def test_a_mistake_is_an_error_that_names_its_file(merged, policy, cause):
    with pytest.raises(UsageError, match=cause):
        merged(policy)


def test_a_standard_counts_as_a_wiki_or_another_system_saves_it(merged):
    beside = ("standards/img/a.PNG", "comments/Thumbs.db", "groups/acme/desktop.ini")
    _, files = merged(
        {"standards/a.md": "# Time\r\r- Never sleep.\r"} | dict.fromkeys(beside, "\0")
    )
    assert [rule.text for file in files.written for rule in file.rules] == ["Never sleep."]


def test_a_project_that_is_named_like_a_layers_folder_has_an_at_sign(merged):
    policy = {"groups/acme/@comments/config.yml": "depth: fast"}
    assert merged(policy, project="acme/comments")[0].config.depth == "fast"


def test_a_file_that_guidelines_names_is_a_standard(merged):
    prose = {"STANDARDS.md": "Never use floats.", "CONTRIBUTING.md": "Never skip the check."}
    _, files = merged(prose | {"config.yml": "guidelines: STANDARDS.md"})
    assert [rule.text for file in files.written for rule in file.rules] == ["Never use floats."]
