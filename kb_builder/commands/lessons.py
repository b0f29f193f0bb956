"""`kb-builder lessons`"""

import logging
from typing import Annotated, Literal

import typer

from cr_core.comments.markers import Severity
from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_core.git.trees import WorkTree
from cr_core.knowledge.writer import open_writer
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_core.text.globs import valid_globs
from cr_core.text.languages import LANGUAGE_NAMED, LANGUAGES
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    or_group,
    working_on,
)
from kb_builder.commands.output import write_json
from kb_builder.lessons import curate, promote, show

log = logging.getLogger(__name__)

lessons = typer.Typer(rich_markup_mode=None)
LessonId = Annotated[str, typer.Argument(metavar="ID", help="As `kb-builder lessons` shows it.")]
LimitOption = Annotated[int, typer.Option(metavar="N", min=1, help="How many, from the top.")]


@lessons.callback(invoke_without_command=True)
def list_(
    context: typer.Context,
    limit: LimitOption = 30,
    inactive: Annotated[
        bool, typer.Option("--all", help="Also seeds, standards, and rules that are not in force.")
    ] = False,
    json: JsonOption = None,
    html: HtmlOption = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    project = or_group(project, group)
    if context.invoked_subcommand:
        if project or shared:
            raise UsageError(f"put --project or --shared after `{context.invoked_subcommand}`")
        return
    with working_on(project, shared, "read") as (settings, scope):
        rules = curate.list_rules(settings, scope)
    found = [rule for rule in rules if curate.is_in_force_lesson(rule)][:limit]
    others = (rule for rule in rules if not curate.is_in_force_lesson(rule))
    found += [rule for rule in others if inactive or curate.awaits_acceptance(rule)]
    if html:
        write_text(html, show.render_page(scope, rules))
    if json:
        write_json(json, [*map(show.rule_fields, found)])
    if json or html:
        return
    for rule in found:
        show.print_rule(rule)
    if not found:
        log.info("%s has no lessons yet: no concern was raised in three MRs", scope)


def _change(
    id_: str,
    action: curate.Action | Literal["reset"],
    project: str | None,
    shared: bool,
    text: str = "",
) -> None:
    with working_on(project, shared, "write") as (settings, scope):
        lesson = curate.find_rule(settings, scope, id_)
        with open_writer(settings, scope) as writer:
            if action == "reset":
                curate.reset(writer, lesson)
            else:
                curate.decide(writer, lesson, action, text)
    log.info("%s: saved", lesson.id)


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= 2000:
        raise UsageError("a lesson's text must have 1 to 2,000 characters")
    return text.strip()


@lessons.command("show")
def show_(
    id_: LessonId,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Print a lesson with its example, its threads and its record."""
    project = or_group(project, group)
    with working_on(project, shared, "read") as (settings, scope):
        show.print_details(curate.find_rule(settings, scope, id_))


@lessons.command()
def add(
    text: str,
    paths: Annotated[
        list[str] | None,
        typer.Option("--paths", "--path", metavar="GLOB", help="As in .gitignore; repeatable."),
    ] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Such as java; repeatable.")
    ] = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Add a rule in your own words. It is in force at once."""
    project = or_group(project, group)
    names = " ".join(language or ()).lower().replace(",", " ").split()
    for name in (name for name in names if name not in LANGUAGE_NAMED):
        raise UsageError(
            f"unknown language `{name}`; use --paths, or one of: {', '.join(LANGUAGES)}"
        )
    try:
        globs = valid_globs(paths or ())
    except ValueError as error:
        raise UsageError(f"--paths: {error}") from None
    text = _checked(text)
    with (
        working_on(project, shared, "write", may_start=True) as (settings, scope),
        open_writer(settings, scope) as writer,
    ):
        id_ = curate.add(writer, text, globs, [LANGUAGE_NAMED[name] for name in names])
    print(id_)


@lessons.command("promote")
def promote_(
    id_: LessonId,
    severity: Annotated[Severity, typer.Option(case_sensitive=False)] = "medium",
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Write a lesson into this checkout's .review/rules, where it can gate."""
    project = or_group(project, group)
    with working_on(project, shared, "read") as (settings, scope):
        rule = curate.find_rule(settings, scope, id_)
    path = promote.promote(rule, severity, WorkTree.here().root)
    print(f"{path}: merge it, and it takes the lesson's place")


@lessons.command()
def pin(
    id_: LessonId,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Keep a lesson in force, whatever its record and however long ago it was raised."""
    project = or_group(project, group)
    _change(id_, "pin", project, shared)


@lessons.command()
def accept(id_: LessonId, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Put a proposed rule in force, by pinning it."""
    _change(id_, "pin", project, shared)


@lessons.command()
def mute(
    id_: LessonId,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Keep a lesson and its threads out of reviews."""
    project = or_group(project, group)
    _change(id_, "mute", project, shared)


@lessons.command()
def edit(
    id_: LessonId,
    text: str,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Give a lesson your own wording."""
    project = or_group(project, group)
    _change(id_, "edit", project, shared, _checked(text))


@lessons.command()
def reset(
    id_: LessonId,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Undo a lesson's pin, mute and edit."""
    project = or_group(project, group)
    _change(id_, "reset", project, shared)


@lessons.command()
def reword(
    limit: LimitOption = 30,
    project: ProjectOption = None,
    shared: SharedOption = False,
    group: GroupOption = None,
) -> None:
    """Have the model at CR_MODEL_URL state each unedited comment as one rule. `learn` does more."""
    from kb_builder.lessons.reword import reworded  # the model's client is slow to import

    project = or_group(project, group)
    with working_on(project, shared, "write") as (settings, scope):
        top = [*filter(curate.is_in_force_lesson, curate.list_rules(settings, scope))][:limit]
        unedited = [one for one in top if one.kind == "lesson" and not one.has("edit")]
        with open_writer(settings, scope) as writer:
            threads = {thread.id: thread for thread in writer.entries("thread")}
            rules = reworded(
                settings,
                [[threads[id_] for id_ in one.replaces if id_ in threads] for one in unedited],
            )
            for lesson, rule in zip(unedited, rules, strict=True):
                log.info("%s: %s", lesson.id, rule or "kept, as the answer left its threads")
                if rule:
                    curate.decide(writer, lesson, "edit", rule)
