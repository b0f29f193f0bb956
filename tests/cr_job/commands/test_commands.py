"""From `cr-job review` to a fixed working tree."""

import json
import shlex
from pathlib import Path

import yaml

from tests.servers.loopback import Server

HOOKS = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"
RULES = {
    ".review/rules/a.yml": "- {id: no-bug, severity: high, message: A bug., regex: '^bug\\('}\n"
}
BASE = "".join(f"step({n})\r\n" for n in range(1, 21))


def test_review_then_patch_then_recheck(cli, repo, model, tmp_path):
    repo.commit({"a b.py": BASE})
    changed = BASE.replace("step(5)", "close(file)") + "divide(0)"
    repo.write({"a b.py": changed})
    model.plant("close(file)", message="Closed twice.", suggestion="release(file)")
    model.plant("divide(0)", message="Divides by zero.", suggestion="divide(1)")
    report, patch = tmp_path / "r.json", tmp_path / "fix.patch"
    options = {"cwd": repo.path, "env": model.env}
    assert cli("cr-job", "review", "--json", report, "--patch", patch, **options).returncode == 0
    assert "0 fixed, 0 explained, 2 open" in cli("cr-job", "recheck", report, **options).stdout

    repo.git("apply", str(patch))
    fixed = changed.replace("close(", "release(").replace("divide(0)", "divide(1)")
    assert (repo.path / "a b.py").read_bytes().decode() == fixed
    assert cli("cr-job", "recheck", report, "--fail-on", "high", **options).returncode == 0


def test_a_fix_on_the_last_line_of_a_hunk_does_not_spoil_the_patch(cli, repo, model):
    repo.commit({"a.py": BASE})
    repo.write({"a.py": BASE.replace("step(5)", "close(file)")})
    model.plant("close(file)", message="Closed twice.", suggestion="release(file)")
    model.plant("step(8)", "low", "Now runs too late.", suggestion="step(80)")
    patch = cli("cr-job", "review", "--patch", "-", cwd=repo.path, env=model.env).stdout
    repo.git("apply", "-", stdin=patch.encode())
    assert all(fix in (repo.path / "a.py").read_text() for fix in ("release(file)", "step(80)"))


def test_an_author_is_blamed_for_what_is_left_of_their_own_lines(cli, repo):
    repo.commit(RULES | {"a.py": BASE}, author="bob", date="2025-01-01T12:00")
    repo.commit({"a.py": f"bug(1)\n{BASE}bug(2)\n"}, author="ann")
    repo.commit({"a.py": f"bug(1)\n{BASE}bug(3)\nbug(2)\n"}, author="bob")
    repo.commit({"a.py": f"{BASE}bug(3)\nbug(2)\n"}, author="ann")
    who = ("--author", "Ann", "--since", "yesterday")
    result = cli("cr-job", "review", *who, "--no-model", "--json", "-", cwd=repo.path)
    assert [(f["line"], f["quote"]) for f in json.loads(result.stdout)["findings"]] == [
        (22, "bug(2)")
    ]


def test_an_accepted_explanation_holds_the_finding_back_next_time(cli, repo, tmp_path):
    repo.commit(RULES)
    repo.write({"a.py": "bug(1)\n"})
    command = ("cr-job", "review", "--no-model", "--fail-on", "high", "--json", "../r.json")
    assert cli(*command, cwd=repo.path).returncode == 1
    (found,) = json.loads((tmp_path / "r.json").read_text())["findings"]
    notes = f"- {found['fingerprint']}: rejected: it files a ticket\n"
    cli("cr-job", "recheck", "../r.json", "--notes", "-", "--accept", stdin=notes, cwd=repo.path)
    result = cli(*command, cwd=repo.path)
    assert result.returncode == 0 and "1 finding held back" in result.stdout


def test_the_hook_judges_what_is_staged(cli, repo):
    (hook,) = yaml.safe_load(HOOKS.read_text())
    command = (*shlex.split(hook["entry"]), *hook["args"], "--no-model")
    repo.commit(RULES)
    repo.write({"a.py": "bug(1)\n"})
    assert cli(*command, cwd=repo.path).returncode == 0
    repo.git("add", "a.py")
    assert cli(*command, cwd=repo.path).returncode == 1


def test_a_failed_notice_does_not_fail_the_review(cli, repo):
    repo.commit({"a.py": "x = 1\n"})
    with Server() as chat:
        chat.inject("500")
        env = {"CR_WEBHOOK_URL": f"{chat.origin}/hook"}
        result = cli("cr-job", "review", "--commit", "HEAD", "--no-model", cwd=repo.path, env=env)
    assert result.returncode == 0 and "degraded: notify: the webhook failed" in result.stdout
