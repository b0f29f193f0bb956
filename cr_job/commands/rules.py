"""`cr-job rules check` and `cr-job rules list`"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cr_core.errors import ExitCode, UsageError
from cr_core.files.io import read_text, write_text
from cr_core.git.trees import WorkTree
from cr_core.text.control_characters import printable
from cr_core.text.globs import matches
from cr_job.rules.examples import problems
from cr_job.rules.load import load_rules, parse_rules
from cr_job.rules.rule import Rule
from cr_job.team.config import load_config

rules = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


def _say(line: str) -> None:
    write_text(Path("-"), printable(line) + "\n")


def _rules_in(files: Sequence[Path]) -> Sequence[Rule]:
    if files:
        return [rule for file in files for rule in parse_rules(read_text(file), str(file), "en")]
    tree = WorkTree.here()
    return load_rules(tree, load_config(tree)).rules


@rules.command()
def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Rules files (default: all the rules in use)."),
    ] = None,
) -> None:
    """Validate rules, and try each on its own good and bad examples."""
    outcomes = Counter[str]()
    for rule in _rules_in(files or []):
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
    _say(", ".join(f"{outcomes[name]} {name}" for name in ("passed", "failed", "not run")))
    raise typer.Exit(ExitCode.GATE_TRIPPED if outcomes["failed"] else ExitCode.OK)


@rules.command("list")
def list_(
    path: Annotated[
        Path | None, typer.Argument(help="Show only the rules that apply to this file or folder.")
    ] = None,
) -> None:
    """Show the rules in use: the team's, then those of the packs."""
    tree = WorkTree.here()
    config = load_config(tree)
    rules = load_rules(tree, config).rules
    if path:
        paths = [name for name in _files_at(path, tree) if not matches(config.exclude, name)]
        rules = tuple(rule for rule in rules if any(map(rule.applies_to, paths)))
    rows = [(rule.id, rule.severity, rule.detector, rule.source) for rule in rules]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for rule, row in zip(rules, rows, strict=True):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        _say("  ".join([*cells, " ".join((rule.title or rule.message).split())]))
    if not rules:
        _say(f"No rule applies to {path}." if path else "No rule is in use.")


def _files_at(path: Path, tree: WorkTree) -> list[str]:
    """The file, which need not exist yet, or those in the folder."""
    if not path.resolve().is_relative_to(tree.root):
        raise UsageError(f"{path} is outside {tree.root}")
    name = path.resolve().relative_to(tree.root).as_posix()
    return tree.files_under(name) if path.is_dir() else [name]
