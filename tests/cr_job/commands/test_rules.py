from tests.cr_job.rules.changes import RULES_PATH

RULES = """
- id: no-print
  severity: low
  message: Use the logger.
  paths: [src/]
  pattern: print($A)
  rewrite: log.info($A)
  examples: {bad: print(x), fixed: log.info(x), good: log.info(x)}
- id: refunds
  severity: high
  message: Refunds are idempotent.
  paths: [pay/]
  examples: {bad: refund()}
"""


def test_check_says_what_it_ran(cli, repo):
    repo.write({RULES_PATH: RULES, ".review/config.yml": "packs: []"})
    result = cli("cr-job", "rules", "check", cwd=repo.path)
    assert result.returncode == 0
    assert "rule refunds: a model rule: its examples were not run" in result.stdout
    assert result.stdout.endswith("1 passed, 0 failed, 1 not run\n")


def test_check_fails_a_rule_that_disagrees_with_its_examples(cli, repo):
    wrong = "{bad: [print(x), show(x)], fixed: log.debug(x), good: print(y)}"
    repo.write(
        {"r.yml": RULES.replace("{bad: print(x), fixed: log.info(x), good: log.info(x)}", wrong)}
    )
    result = cli("cr-job", "rules", "check", "r.yml", cwd=repo.path)
    assert result.returncode == 1
    assert "bad example 1 is rewritten as 'log.info(x)'" in result.stdout
    assert "bad example 2 does not fire: show(x)" in result.stdout
    assert "good example 1 fires: print(y)" in result.stdout


def test_check_refuses_an_invalid_rule(cli, repo):
    repo.write({RULES_PATH: RULES.replace("low", "urgent")})
    result = cli("cr-job", "rules", "check", cwd=repo.path)
    assert result.returncode == 2
    assert f"{RULES_PATH}: rule no-print: severity" in result.stderr


def test_list_shows_what_applies_to_a_path(cli, repo):
    repo.write({RULES_PATH: RULES, "src/a.go": ""})

    def ids(*path):
        result = cli("cr-job", "rules", "list", *path, cwd=repo.path / "src")
        return {line.split()[0] for line in result.stdout.splitlines()}

    watched = {"no-print", "refunds", "py-debugger", "go-defer-lock"}
    assert ids() >= watched
    assert ids("new.py") & watched == {"no-print", "py-debugger"}
    assert ids(".") & watched == {"no-print", "go-defer-lock"}
