"""Running rules over a real commit."""

from cr_core.git.diff import parse_patch
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree
from cr_job.rules import RuleSet, load_rules, run_rules
from cr_job.rules.load import parse_rules
from cr_job.rules.secrets import blank_secrets
from cr_job.team.config import Config

RULES_PATH = ".review/rules/team.yml"


def rules_of(text, language="en"):
    return RuleSet(tuple(parse_rules(text, RULES_PATH, language)))


def one_rule(fields):
    return rules_of(f"- {{id: r, severity: high, message: Wrong., {fields}}}")


def default_pack():
    return load_rules(EmptyTree(), Config())


def commit(repo, before, after):
    """The files as a review has them, and the head."""
    base, head = repo.commit(before), repo.commit(after)
    repository = Repository(repo.path)
    files = parse_patch(repository.diff(base, head))
    return [blank_secrets(file, "en")[0] for file in files], GitTree(repository, head)


def findings_of(rules, repo, after, before=None):
    results = run_rules(rules, *commit(repo, before, after))
    assert not results.failed
    return results.findings
