"""`cr-job rules check` and `cr-job rules list`"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import ExitCode, UsageError
from cr_core.files.io import read_text, write_text
from cr_core.git.project import current_project
from cr_core.git.trees import WorkTree
from cr_core.policy.layer import Layer
from cr_core.policy.location import locate
from cr_core.policy.source import current_policy, layers_of, policy_at
from cr_core.settings import load_settings
from cr_core.text.control_characters import printable
from cr_core.text.globs import matches
from cr_job.app.project_files import files_of
from cr_job.engine.team_files import read_team_files
from cr_job.rules.examples import problems
from cr_job.rules.load import parse_rules
from cr_job.rules.rule import Rule
from cr_job.team.layers import Team

rules = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

ProjectOption = Annotated[
    str | None, typer.Option(metavar="P", help="The project. Default: this one.")
]


def _say(line: str) -> None:
    write_text(Path("-"), printable(line) + "\n")


def _team(project: str | None) -> Team:
    settings = load_settings()
    project = project or current_project(settings)
    layers = layers_of(current_policy(settings), project)
    return Team.merged((*layers, Layer(files_of(settings, project))))


def _whole_policy(name: str) -> tuple[Sequence[Rule], Sequence[tuple[str, str]]]:
    # python-gitlab is slow to load.
    from cr_core.gitlab.client import GitLab
    from cr_job.app.policy_check import read_every_layer, unknown_groups

    settings = load_settings()
    gitlab = GitLab(settings) if settings.server_url and settings.gitlab_token else None
    layout = policy_at(locate(name, settings.server_url), settings, gitlab).layout()
    own, remarks = read_every_layer(layout)
    return own, [*remarks, *unknown_groups(layout, gitlab)]


def _to_check(
    files: Sequence[Path], policy: str | None, project: str | None
) -> tuple[Sequence[Rule], Sequence[tuple[str, str]]]:
    """The rules, and what is known to be wrong already, each with its outcome."""
    if sum(map(bool, (files, policy is not None, project))) > 1:
        raise UsageError("give only one of FILE, --policy and --project")
    if policy is not None:
        return _whole_policy(policy)
    if folder := next((file for file in files if file.is_dir()), None):
        raise UsageError(f"{folder} is a folder; name its files, or check a policy with --policy")
    if files:
        return [r for file in files for r in parse_rules(read_text(file), str(file), "en")], []
    in_use = read_team_files(_team(project)).rules
    return in_use.rules, [("failed", refusal.text("en")) for refusal in in_use.refusals]


@rules.command()
def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Rules files (default: all the rules in use)."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="WHERE", help="A whole policy: its folder, or PROJECT[@BRANCH]."),
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Validate rules, and try each on its own good and bad examples."""
    to_try, remarks = _to_check(files or [], policy, project)
    outcomes = Counter(outcome for outcome, _ in remarks)
    for outcome, text in remarks:
        _say(f"{outcome}: {text}")
    for rule in to_try:
        if rule.detector == "model":
            outcome, notes = "not run", ["a model rule: its examples were not run"]
        elif notes := list(problems(rule)):
            outcome = "failed"
        elif not rule.examples.bad:
            outcome, notes = "not run", ["valid, but it has no bad example to fire on"]
        else:
            outcome = "passed"
        outcomes[outcome] += 1
        for note in notes:
            _say(f"{outcome}: {rule.source}: rule {rule.id}: {note}")
    if outcomes["invalid"]:
        raise UsageError("the policy is invalid, and would fail reviews")
    _say(", ".join(f"{outcomes[name]} {name}" for name in ("passed", "failed", "not run")))
    raise typer.Exit(ExitCode.GATE_TRIPPED if outcomes["failed"] else ExitCode.OK)


@rules.command("list")
def list_(
    path: Annotated[
        Path | None, typer.Argument(help="Show only the rules that apply to this file or folder.")
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Show the rules in use: the policy's and the team's, then those of the packs."""
    team = _team(project)
    in_use = read_team_files(team).rules
    rules = in_use.rules
    if path:
        paths = _files_at(path, WorkTree.here())
        reviewed = [name for name in paths if not matches(team.config.exclude, name)]
        rules = tuple(
            rule
            for rule in rules
            if any(map(rule.applies_to, reviewed)) or any(in_use.is_held_to(rule, p) for p in paths)
        )
    rows = [
        (r.id, r.severity, r.detector, f"{r.source}, locked" if in_use.lock_on(r.id) else r.source)
        for r in rules
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for rule, row in zip(rules, rows, strict=True):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        _say("  ".join([*cells, " ".join((rule.title or rule.message).split()), rule.url]).rstrip())
    if not rules:
        _say(f"No rule applies to {path}." if path else "No rule is in use.")
    for refusal in in_use.refusals:
        _say(f"note: {refusal.text('en')}")


def _files_at(path: Path, tree: WorkTree) -> list[str]:
    """The file, which need not exist yet, or those in the folder."""
    if not path.resolve().is_relative_to(tree.root):
        raise UsageError(f"{path} is outside {tree.root}")
    name = path.resolve().relative_to(tree.root).as_posix()
    return tree.files_under(name) if path.is_dir() else [name]
