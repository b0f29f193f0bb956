"""What the issues that a change closes ask for. Each is read by the model once."""

import asyncio
import logging
from typing import NamedTuple

from cr_core.errors import Error
from cr_core.hashing import digest
from cr_job.domain.change import Change, Issue
from cr_job.domain.review_state import OverviewState
from cr_job.engine.background import BackgroundThread
from cr_job.engine.model.prompts import Prompts
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.overview.answers import MOST_REQUESTS, Requests

log = logging.getLogger(__name__)

READING_SECONDS = 10


class Request(NamedTuple):
    issue: Issue
    text: str


async def read_requests(
    change: Change, models: ServedModels, prompts: Prompts, known: OverviewState
) -> tuple[list[Request], OverviewState]:
    """Also gives `known` without what was compared with other requests. Raises ModelError."""
    issues, texts = await _issues(change), {}
    for issue in issues:
        if issue.key in known.requests:
            texts[issue.key] = known.requests[issue.key]
        else:
            answer = await models.ask_in_passing(prompts.requests(issue), Requests)
            texts[issue.key] = [*filter(None, answer.requests)][:MOST_REQUESTS]
    requests = [Request(issue, text) for issue in issues for text in texts[issue.key]]
    current = hash_of(requests)
    update = {
        "requests": texts,
        "notes": [note for note in known.notes if not requests or note.compared_with == current],
        "overview": known.overview if texts == known.requests else None,
    }
    return requests, known.model_copy(update=update)


def hash_of(requests: list[Request]) -> str:
    return digest(*(request.text for request in requests))


async def _issues(change: Change) -> list[Issue]:
    """The rest of the overview does not wait long for them."""
    thread = BackgroundThread()
    try:
        return await asyncio.wait_for(thread.run(change.read_issues), READING_SECONDS)
    except (Error, TimeoutError) as error:
        log.warning("the issues that it closes could not be read: %s", str(error) or "timed out")
        return []
    finally:
        thread.stop()
