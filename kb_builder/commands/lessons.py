"""`kb-builder lessons`"""

import logging
from typing import Annotated, Literal

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.writer import open_writer
from cr_core.runtime.cli import JsonOption
from kb_builder.commands.options import ProjectOption, SharedOption, working_on
from kb_builder.commands.output import hit_fields, print_hit, write_json
from kb_builder.lessons import curate

log = logging.getLogger(__name__)

lessons = typer.Typer(rich_markup_mode=None)
LessonId = Annotated[str, typer.Argument(metavar="ID", help="As `kb-builder lessons` shows it.")]
LimitOption = Annotated[int, typer.Option(metavar="N", min=1, help="How many, from the top.")]


@lessons.callback(invoke_without_command=True)
def list_(
    context: typer.Context,
    limit: LimitOption = 30,
    inactive: Annotated[bool, typer.Option("--all", help="Muted and faded ones too.")] = False,
    json: JsonOption = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
) -> None:
    if context.invoked_subcommand:
        if project or shared:
            raise UsageError(f"put --project or --shared after `{context.invoked_subcommand}`")
        return
    with working_on(project, shared, "read") as (settings, scope):
        found = curate.list_lessons(settings, scope, limit, inactive)
    if json:
        write_json(json, [hit_fields(o.hit) | {"id": o.id, "states": o.states} for o in found])
        return
    for lesson in found:
        print_hit(" ".join([lesson.id, *(f"[{state}]" for state in lesson.states)]), lesson.hit)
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
        lesson = curate.find_lesson(settings, scope, id_.strip().lower())
        with open_writer(settings, scope) as writer:
            if action == "reset":
                curate.reset(writer, lesson)
            else:
                curate.decide(writer, lesson, action, text)
    log.info("%s: saved", lesson.id)


@lessons.command()
def pin(id_: LessonId, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Put a lesson first in every review, however long ago it was raised."""
    _change(id_, "pin", project, shared)


@lessons.command()
def mute(id_: LessonId, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Keep a lesson and its threads out of reviews."""
    _change(id_, "mute", project, shared)


@lessons.command()
def edit(
    id_: LessonId, text: str, project: ProjectOption = None, shared: SharedOption = False
) -> None:
    """Give a lesson your own wording."""
    if not 0 < len(text.strip()) <= 2000:
        raise UsageError("a lesson's text must have 1 to 2,000 characters")
    _change(id_, "edit", project, shared, text.strip())


@lessons.command()
def reset(id_: LessonId, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Undo a lesson's pin, mute and edit."""
    _change(id_, "reset", project, shared)


@lessons.command()
def reword(
    limit: LimitOption = 30, project: ProjectOption = None, shared: SharedOption = False
) -> None:
    """Have the model at CR_MODEL_URL state each unedited lesson as one rule."""
    from kb_builder.lessons.reword import reworded  # the model's client is slow to import

    with working_on(project, shared, "write") as (settings, scope):
        top = curate.list_lessons(settings, scope, limit, inactive=False)
        unedited = [lesson for lesson in top if "edited" not in lesson.states]
        rules = reworded(settings, unedited)
        with open_writer(settings, scope) as writer:
            for lesson, rule in zip(unedited, rules, strict=True):
                log.info("%s: %s", lesson.id, rule or "kept, as the answer left its threads")
                if rule:
                    curate.decide(writer, lesson, "edit", rule)
