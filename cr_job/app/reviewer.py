"""The engine as one command runs it. It is imported only once there is something to review."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from cr_core.errors import ModelError
from cr_core.hashing import digest
from cr_core.settings import Settings
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.question import Deliver, Question
from cr_job.domain.review import Review
from cr_job.domain.review_state import ReviewState, StateSoFar
from cr_job.domain.steps import Steps
from cr_job.engine.knowledge.client import KnowledgeClient
from cr_job.engine.knowledge.source import KnowledgeSource
from cr_job.engine.version import program_version


@dataclass
class CommandReviewer:
    """Implements threads.sync.Reviewer."""

    settings: Settings
    options: Options
    knowledge: KnowledgeSource

    def setup_hash(self) -> str:
        specs = [digest(path.read_bytes()) for path in self.options.specs]
        options = replace(self.options, deadline=None, full=False)
        model = self.settings.model, self.settings.model_thinking, self.settings.model_extra_body
        return digest(options, specs, model, program_version())

    async def still_uses(self, model: str | None) -> bool:
        if not model or self.options.models or self.settings.model:
            return True  # a model that was named is part of the setup's hash
        from cr_core.llm.client import model_client

        try:
            async with model_client(self.settings, deadline=time.monotonic()) as client:
                return (await client.served()).name == model
        except ModelError:
            return True  # a finished review stands while the server is down

    async def has_playbook(self, playbook_hash: str) -> bool:
        from cr_job.engine.conventions import written_hash

        steps = Steps()
        with closing(KnowledgeClient(self.knowledge, self.options, steps)) as client:
            rules = await client.playbook()
        # A finished review stands while the knowledge base is down.
        return steps.has_failed("knowledge") or written_hash(rules) == playbook_hash

    def warm_up(self) -> None:
        self.knowledge.open(self.options)

    async def review(
        self, change: Change, state: ReviewState, so_far: StateSoFar
    ) -> tuple[Review, ReviewState]:
        from cr_job.engine.connect import connect_and_review

        return await connect_and_review(
            change, self.settings, self.options, self.knowledge, state, so_far
        )

    async def answer(self, change: Change, questions: Sequence[Question], deliver: Deliver) -> None:
        from cr_core.llm.client import model_client
        from cr_job.engine.answering import answer_questions

        async with model_client(self.settings) as client:
            await answer_questions(change, self.options, client, self.knowledge, questions, deliver)
