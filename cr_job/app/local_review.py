"""Local re-runs: the memory of the last review in this folder, kept in the user's cache."""

import asyncio
from contextlib import suppress
from pathlib import Path

from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_core.hashing import digest
from cr_core.settings import Settings
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.domain.review_state import ReviewState
from cr_job.engine.knowledge.child_process import KnowledgeProcess


def review_locally(change: Change, settings: Settings, options: Options) -> Review:
    name = digest(Path.cwd(), options.project, settings.model_url, settings.kb)
    path = settings.cache_dir / "reviews" / f"{name}.json"
    earlier = _read(path) if options.use_model and not options.full else None
    with KnowledgeProcess(settings) as knowledge:
        if change.files:
            knowledge.open(options)
        from cr_job.engine.connect import connect_and_review

        review, memory = asyncio.run(
            connect_and_review(change, settings, options, knowledge, earlier)
        )
    if memory.hunks:
        with suppress(UsageError):  # a read-only cache only costs the next run its tokens
            write_text(path, memory.model_dump_json())
    return review


def _read(path: Path) -> ReviewState | None:
    try:
        return ReviewState.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
