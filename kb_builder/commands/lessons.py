"""`kb-builder lessons`"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cr_core.errors import UsageError
from kb_builder.commands.options import JsonOption, ProjectOption, SharedOption, working_on

if TYPE_CHECKING:
    from cr_core.knowledge.writer import Writer
    from kb_builder.lessons.curate import Lesson

log = logging.getLogger(__name__)

app = typer.Typer(rich_markup_mode=None)
_Id = Annotated[str, typer.Argument(metavar="ID", help="As `kb-builder lessons` shows it.")]
_Limit = Annotated[int, typer.Option(metavar="N", min=1, help="How many, from the top.")]


@app.callback(invoke_without_command=True)
def list_(
    context: typer.Context,
    limit: _Limit = 30,
    inactive: Annotated[bool, typer.Option("--all", help="Muted and faded ones too.")] = False,
    json: JsonOption = None,
    project: ProjectOption = None,
    shared: SharedOption = False,
) -> None:
    """List what the team's reviewers keep asking for, or curate it."""
    if context.invoked_subcommand:
        if project or shared:
            raise UsageError(f"put --project or --shared after `{context.invoked_subcommand}`")
        return
    from cr_core.knowledge.reader import open_knowledge
    from kb_builder.commands.output import hit_fields, print_hit, write_json
    from kb_builder.lessons.curate import list_lessons

    with working_on(project, shared, "read") as opened, open_knowledge(*opened) as knowledge:
        found = list_lessons(knowledge, opened[1], limit, inactive)
    if json:
        write_json(json, [hit_fields(o.hit) | {"id": o.id, "states": o.states} for o in found])
        return
    for lesson in found:
        print_hit(" ".join([lesson.id, *(f"[{state}]" for state in lesson.states)]), lesson.hit)
    if not found:
        log.info("%s has no lessons yet: no concern was raised in three MRs", opened[1])


@contextmanager
def _curating(id_: str, project: str | None, shared: bool) -> Iterator[tuple["Writer", "Lesson"]]:
    from cr_core.knowledge.reader import open_knowledge
    from cr_core.knowledge.writer import open_writer
    from kb_builder.lessons.curate import find_lesson

    with working_on(project, shared, "write") as opened:
        with open_knowledge(*opened) as knowledge:
            lesson = find_lesson(knowledge, opened[1], id_.strip().lower())
        with open_writer(*opened) as writer:
            yield writer, lesson
    log.info("%s: saved", lesson.id)


@app.command()
def pin(id_: _Id, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Put a lesson first in every review, however long ago it was raised."""
    from kb_builder.lessons.curate import decide

    with _curating(id_, project, shared) as (writer, lesson):
        decide(writer, lesson, "pin")


@app.command()
def mute(id_: _Id, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Keep a lesson and its threads out of reviews."""
    from kb_builder.lessons.curate import decide

    with _curating(id_, project, shared) as (writer, lesson):
        decide(writer, lesson, "mute")


@app.command()
def edit(id_: _Id, text: str, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Give a lesson your own wording."""
    from kb_builder.lessons.curate import decide

    if not 0 < len(text.strip()) <= 2000:
        raise UsageError("a lesson's text must have 1 to 2,000 characters")
    with _curating(id_, project, shared) as (writer, lesson):
        decide(writer, lesson, "edit", text.strip())


@app.command()
def reset(id_: _Id, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Undo a lesson's pin, mute and edit."""
    from kb_builder.lessons import curate

    with _curating(id_, project, shared) as (writer, lesson):
        curate.reset(writer, lesson)


@app.command()
def reword(limit: _Limit = 30, project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Have the model at CR_MODEL_URL state each unedited lesson as one rule."""
    from cr_core.knowledge.reader import open_knowledge
    from cr_core.knowledge.writer import open_writer
    from kb_builder.lessons import curate, reword

    with working_on(project, shared, "write") as (settings, scope):
        with open_knowledge(settings, scope) as knowledge:
            top = curate.list_lessons(knowledge, scope, limit, inactive=False)
        unedited = [lesson for lesson in top if "edited" not in lesson.states]
        rules = reword.reword(settings, unedited)
        with open_writer(settings, scope) as writer:
            for lesson, rule in zip(unedited, rules, strict=True):
                log.info("%s: %s", lesson.id, rule or "kept, as the answer left its threads")
                if rule:
                    curate.decide(writer, lesson, "edit", rule)
