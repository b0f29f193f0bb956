"""Answers to people's questions about a change. It posts nothing."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from cr_core.llm.client import ModelClient
from cr_job.domain.change import Change
from cr_job.domain.hunks import keyed_hunks
from cr_job.domain.options import Options
from cr_job.domain.question import Answer, Deliver, Question
from cr_job.engine.background import BackgroundThread
from cr_job.engine.knowledge.source import KnowledgeSource
from cr_job.engine.model.answer import Answerer
from cr_job.engine.model.assign import new_prompts
from cr_job.engine.model.code_reader import CodeReader
from cr_job.engine.model.run import served_models, with_thinking
from cr_job.engine.pipeline import review_inputs, select_files


async def answer_questions(
    change: Change,
    options: Options,
    client: ModelClient,
    knowledge: KnowledgeSource,
    questions: Sequence[Question],
    deliver: Deliver,
) -> None:
    """Each answer, or the failure to give it, is delivered as soon as it is known."""
    with review_inputs(change, options, knowledge) as inputs:
        inputs, thread = with_thinking(inputs, client), BackgroundThread()
        inputs.knowledge.start()
        try:
            selection, _ = await thread.run(lambda: select_files(inputs))
        finally:
            thread.stop()
        hunks = keyed_hunks(selection.files)
        # With no hunks to review, its requests have the server's highest priority.
        models = await served_models(inputs, client, [])
        prompts = new_prompts(inputs, models.budget, [file.path for file in selection.files])
        with closing(CodeReader(inputs, models.budget)) as reader:
            answerer = Answerer(inputs, models, prompts, reader, hunks)

            async def answer(question: Question) -> None:
                outcome: Answer | Exception
                line = inputs.selector.notebooks.row_at(question.path, question.line)
                try:
                    outcome = await answerer.answer(replace(question, line=line))
                except Exception as error:  # noqa: BLE001 (one note must not keep others waiting)
                    outcome = error
                await deliver(question, outcome)

            await asyncio.gather(*map(answer, questions))
