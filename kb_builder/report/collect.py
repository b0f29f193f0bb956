"""A project's statistics, from its store."""

from datetime import datetime

from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import open_existing
from cr_core.settings import Settings
from kb_builder.report.statistics import Statistics, TopLesson, summarise
from kb_builder.store.working import working_store

LESSONS = 30


def collect(settings: Settings, project: str, since: datetime | None) -> Statistics:
    with working_store(settings, project, "read") as store:
        with open_knowledge(store, project) as knowledge:
            hits = knowledge.top_lessons(LESSONS)
        with open_existing(store, project, rebuild=False) as writer:
            entries = writer.entries()
    lessons = [TopLesson(text=hit.text, note=hit.note, url=hit.sources[0].url) for hit in hits]
    return summarise(project, entries, lessons, since)
