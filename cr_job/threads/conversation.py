"""Answering people on a merge request. A failure here leaves the review's verdict as it is."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Protocol

from cr_core.comments.markers import Withdrawal, marker_name, without_marker
from cr_core.comments.thread import Note, Thread
from cr_core.errors import Error
from cr_core.runtime.slow_property import slow_property
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.question import Answer, Deliver, Question, Turn
from cr_job.domain.review import Finding, Review
from cr_job.engine.background import BackgroundThread
from cr_job.render.summary import outcome
from cr_job.team.layers import Team
from cr_job.text.wording import Wording
from cr_job.threads import answers, comments
from cr_job.threads.dismissals import findings_by_thread, with_dismissals
from cr_job.threads.existing import ExistingThreads, read_existing
from cr_job.threads.forge import Forge
from cr_job.threads.publish import publish_summary, unless_gone
from cr_job.threads.reconcile import with_threads
from cr_job.threads.waiting import Request, may_ask, remembered_version, waiting_requests
from cr_job.threads.withdrawals import withdrawal_of

log = logging.getLogger(__name__)

LISTEN_SECONDS = 15.0  # between looks at the notes, while a review runs
TIME_SHARE = 1 / 3  # of what is left until the deadline; the review has the rest
MOST_FINDINGS_LISTED = 15


class Answerer(Protocol):
    options: Options

    async def answer(self, change: Change, questions: Sequence[Question], deliver: Deliver) -> None:
        """Delivers each question's answer, or its failure, as soon as that is known."""


class Conversation:
    """Of one run. The forge is used only on `worker`."""

    def __init__(
        self, forge: Forge, reviewer: Answerer, worker: BackgroundThread, post: bool
    ) -> None:
        self._forge, self._reviewer, self._worker = forge, reviewer, worker
        self._may_post = post
        self._passed_over: set[int] = set()  # notes that the model found to need no answer
        self.review_requests: list[Request] = []
        self.remembered = ""  # from the notes, so it outlasts a run that was killed
        self._unanswered: list[Request] = []
        self._has_failed = False

    @property
    def is_behind(self) -> bool:
        return self._has_failed or bool(self._unanswered or self.review_requests)

    @slow_property
    def change(self) -> Change:
        return self._forge.change()

    async def catch_up(self, existing: ExistingThreads) -> ExistingThreads:
        """Answers what waits, apart from requests for a review. Gives the threads as they are."""
        if not self._may_post:
            return existing
        with self._surviving():
            existing = await self._worker.run(partial(self._read, existing))
            requests = await self._worker.run(partial(self._waiting, existing))
            self.review_requests = [one for one in requests if one.wants_review]
            return await self._answer_all(requests, existing)
        return existing

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        """Goes on answering while a review runs. An answer under way is finished first."""
        is_over = asyncio.Event()

        async def listen() -> None:
            while self._may_post and not self._has_failed:
                with suppress(TimeoutError):
                    await asyncio.wait_for(is_over.wait(), LISTEN_SECONDS)
                if is_over.is_set():
                    return
                with self._surviving():
                    existing = await self._worker.run(self._read)
                    requests = await self._worker.run(partial(self._waiting, existing))
                    await self._answer_all(requests, existing)

        listener = asyncio.create_task(listen())
        try:
            yield
            is_over.set()
            await listener
        finally:
            listener.cancel()

    async def report_review(self, review: Review) -> None:
        """Answers those who asked for it, unless the model was down."""
        if review.has_failed("find") and all(file.status != "reviewed" for file in review.files):
            return
        text, say = answers.reviewed_text(review), Wording(review.language)
        with self._surviving():
            while self.review_requests:
                request = self.review_requests.pop(0)
                await self._worker.run(
                    partial(answers.post_answer, self._forge, request, text, say)
                )

    async def save_passed_over(self) -> None:
        """So that the model is not asked about them again."""

        def save() -> None:
            existing = read_existing(self._forge)
            if existing.ledger:
                heard = sorted(existing.heard | self._passed_over)
                ledger = existing.ledger.model_copy(update={"heard": heard})
                shown = existing.summaries[0].first.body
                fitted = partial(comments.with_new_ledger, shown, ledger, self._say.language)
                publish_summary(self._forge, existing, fitted)

        if self._passed_over:
            with self._surviving():
                await self._worker.run(save)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 (no note may cost a merge request its review)
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._has_failed = True
        bug = None if isinstance(error, Error | TimeoutError) else error
        cause = str(error) or "time ran out"
        log.warning("a note is left for the next run to answer: %s", cause, exc_info=bug)

    @slow_property
    def _say(self) -> Wording:
        return Wording(Team.of(self._forge.change_outline()).config.language)

    def _read(self, existing: ExistingThreads | None = None) -> ExistingThreads:
        """It deletes the second answers that racing runs have left."""
        existing = existing or read_existing(self._forge)
        doubles = existing.double_answers
        for posted in doubles:
            with unless_gone():
                self._forge.delete_note(posted.note)
        existing = read_existing(self._forge) if doubles else existing
        self.remembered = remembered_version(existing, self._forge.bot)
        return existing

    def _waiting(self, existing: ExistingThreads) -> list[Request]:
        requests = waiting_requests(self._forge, existing, existing.heard | self._passed_over)
        has_model = self._reviewer.options.use_model
        return [one for one in requests if has_model or not one.for_model]

    async def _answer_all(
        self, requests: Sequence[Request], existing: ExistingThreads
    ) -> ExistingThreads:
        run, left = self._worker.run, self._reviewer.options.seconds_left()
        self._unanswered = requests = [one for one in requests if not one.wants_review]
        if not requests:
            return existing
        for_model = [one for one in requests if one.for_model and not one.is_over_limit]
        for request in (one for one in requests if one not in for_model):
            with self._surviving():
                await run(partial(self._post, request))
        if for_model:
            with self._surviving():
                async with asyncio.timeout(None if left is None else left * TIME_SHARE):
                    await self._ask_model(for_model, existing)
        now = await run(self._read)
        # A racing run may have answered only the first of several notes.
        heard = now.heard | self._passed_over
        self._unanswered = [one for one in requests if one.notes[-1].id not in heard]
        return now

    async def _ask_model(self, requests: Sequence[Request], existing: ExistingThreads) -> None:
        run, review = self._worker.run, existing.ledger.review if existing.ledger else None
        if review:
            existing = await run(partial(with_dismissals, self._forge, review, existing))
        asked = await run(lambda: {self._question(one, existing, review): one for one in requests})

        def post(question: Question, answer: Answer) -> None:
            withdrawal = None
            if answer.refutation:
                reviewed_sha = review.head_sha if review else None
                withdrawal = withdrawal_of(self._forge, answer.refutation, reviewed_sha)
            text = answers.answer_text(answer, withdrawal, question.gates, self._say)
            self._post(asked[question], text, withdrawal)

        async def deliver(question: Question, answer: Answer | Exception) -> None:
            if isinstance(answer, Exception):
                self._fail(answer)
            elif answer.text or answer.was_verified or asked[question].to_remember:
                with self._surviving():
                    await run(partial(post, question, answer))
            else:
                self._passed_over.update(note.id for note in asked[question].notes)

        await self._reviewer.answer(await run(lambda: self.change), list(asked), deliver)

    def _post(self, request: Request, text: str = "", withdrawal: Withdrawal | None = None) -> None:
        """With what code has to say: of each rule to remember, or of the limit."""
        forge, say, uses_knowledge = self._forge, self._say, self._reviewer.options.use_knowledge
        if request.is_over_limit:
            answers.post_answer(forge, request, answers.limit_text(say), say)
            return
        rules = [
            answers.remembered_text(
                note, rule, forge.is_maintainer(note.author), uses_knowledge, say
            )
            for note, rule in request.to_remember
        ]
        answers.post_answer(forge, request, answers.joined([text, *rules]), say, withdrawal)

    def _question(
        self, request: Request, existing: ExistingThreads, review: Review | None
    ) -> Question:
        thread, forge = request.thread, self._forge
        shown = with_threads(review, existing) if review else None
        standing = _standing_in(thread, existing, review)
        # Only a ledger records silence. A mention of a person's account may be for them.
        is_called = not existing.ledger or (forge.bot.is_bot and request.mentions(forge.bot))
        notes = (note for note in thread.notes if request.is_internal or not note.is_internal)
        return Question(
            turns=[turn for note in notes if (turn := self._turn(note, request))],
            own_name=forge.bot.name,
            author=forge.version.author.name,
            path=thread.position.new_path if thread.position else None,
            line=thread.line,
            is_about_finding=bool(thread.marker),
            standing=standing,
            gates=bool(review and any(one.gates(review.fail_on) for one in standing)),
            verdict=_verdict_of(shown, forge.version.head_sha),
            open_findings=shown.findings[:MOST_FINDINGS_LISTED] if shown else [],
            may_verify=not request.is_internal,  # its outcome would show in the summary
            must_answer=is_called and not request.may_be_thanks,
        )

    def _turn(self, note: Note, request: Request) -> Turn | None:
        """What outsiders and other bots wrote is left out."""
        forge, thread = self._forge, request.thread
        if note.author == forge.bot and marker_name(note.body):
            finding = thread.marker if note == thread.first else None
            return Turn(None, finding.message if finding else without_marker(note.body))
        if not may_ask(forge, note.author):
            return None
        return Turn(note.author.name, note.body, note in request.for_model)


def _verdict_of(review: Review | None, head_sha: str) -> str:
    if not review:
        return "You have not reviewed this merge request."
    verdict = outcome(review.model_copy(update={"language": "en"}))
    age = "" if review.head_sha == head_sha else " That was before the latest push."
    return f"{verdict.headline}. {verdict.detail}{age}"


def _standing_in(thread: Thread, existing: ExistingThreads, review: Review | None) -> list[Finding]:
    """A run may have been killed after it posted the thread, so the review may not know of it."""
    if not (marker := thread.marker) or existing.is_lifted(thread):
        return []
    if review and (findings := findings_by_thread(review, existing)[thread.id]):
        return findings
    if review and any(one.fingerprint == marker.fingerprint for one in review.suppressed):
        return []
    return [Finding(**marker.model_dump(), end_line=marker.line)]
