"""`kb-builder stats`"""

from typing import Annotated, Any

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.hits import Facts
from cr_core.knowledge.opener import Opener
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.runtime.cli import JsonOption
from cr_core.settings import Settings, load_settings
from cr_core.text.control_characters import printable
from kb_builder.commands.options import ProjectOption, chosen_project, group_names
from kb_builder.commands.output import write_json
from kb_builder.lessons.curate import is_in_force_lesson
from kb_builder.refresh.each_project import EachProject
from kb_builder.report.table import new_console, text_table
from kb_builder.store.projects import check_known, has_project, projects_in, stored_projects
from kb_builder.store.working import working_store

_LISTED = {"change": "Merged MRs", "thread": "Threads", "finding": "Findings"}


def stats(
    json: JsonOption = None,
    project: ProjectOption = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="G", help="List only its projects; needed to list snapshots."),
    ] = None,
) -> None:
    """Count what reviews of a project can draw on. Without --project, list the store's too."""
    settings = load_settings()
    if group and project is not None:
        raise UsageError("give --project or --group, not both")
    name, paths = chosen_project(settings, project), []
    if group:
        paths = projects_in(settings, group_names(group))
    elif project is not None:
        check_known(settings, name)
    elif not uses_snapshots(settings):
        paths = stored_projects(settings)
    figures: dict[str, Any] = {}
    if not group:
        with open_knowledge(settings, name) as knowledge:
            lessons = sum(map(is_in_force_lesson, knowledge.playbook()))
            facts = knowledge.facts()
        figures = {"project": name, **vars(facts), "lessons": lessons}
        if not json:
            _print_facts(name, facts, lessons)
    with EachProject(len(paths)) as each:
        listed = []
        for path in paths:
            with each.project(path):
                listed += _listed(settings, path)
        if json:
            write_json(json, figures | ({"projects": listed} if project is None else {}))
        elif listed or group:
            _print_list(listed)


def _listed(settings: Settings, project: str) -> list[dict[str, Any]]:
    """Its row, unless it has no index."""
    with (
        working_store(settings, project, "read") as store,
        Opener().indexes(store, [project] if has_project(store, project) else []) as indexes,
    ):
        heads = filter(None, (index.head() for index in indexes.values()))
        return [{"project": project, "counts": h.counts, "written_at": h.written_at} for h in heads]


def _print_list(projects: list[dict[str, Any]]) -> None:
    rows = [
        [
            one["project"],
            *(f"{one['counts'].get(kind, 0):,}" for kind in _LISTED),
            f"{sum(n for kind, n in one['counts'].items() if kind not in _LISTED):,}",
            f"{one['written_at']:%Y-%m-%d %H:%M}",
        ]
        for one in projects
    ]
    heads = [f"Projects ({len(rows):,})", *_LISTED.values(), "Other", "Last written (UTC)"]
    new_console().print("", text_table(heads, rows))


def _print_facts(name: str, facts: Facts, lessons: int) -> None:
    rows = {
        "project": name,
        "own entries": _counted(facts.counts),
        "shared entries": _counted(facts.shared_counts),
        "from groups": ", ".join(f"{n:,} of {g}" for g, n in facts.group_totals.items()) or "none",
        "author objected": f"{facts.objections:,} findings",
        "lessons": f"{lessons:,}",
        "embedding model": facts.embedding_model or "none yet",
        "format": facts.format,
        "last written": f"{facts.written_at:%Y-%m-%d %H:%M} UTC" if facts.written_at else "never",
    }
    for label, value in rows.items():
        print(printable(f"{label:17}{value}"))


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in sorted(counts.items())) or "none"
