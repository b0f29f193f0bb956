"""A short question on each unit's cached prompt: what does each file's change do?

The notes are remembered by hunk, so a later push asks only about the files that it changes.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from cr_core.errors import Error, ModelError
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review import Overview
from cr_job.domain.review_state import FileNote, OverviewState
from cr_job.domain.steps import NO_ROOM
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.assign import fit
from cr_job.engine.model.pack import pack
from cr_job.engine.model.prompt_inputs import PromptInputs
from cr_job.engine.model.prompts import Prompts
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.overview.answers import MOST_FILES, FileDescription, description_of
from cr_job.engine.overview.areas import WALKTHROUGH_FILES
from cr_job.engine.overview.issues import Request, hash_of, read_requests
from cr_job.engine.overview.merge import merged
from cr_job.engine.select.files import Selection
from cr_job.text.short_paths import short_paths

log = logging.getLogger(__name__)

MOST_WAIT_SECONDS = 120  # by which the overview may delay a finished review
TIME_MARGIN = 3  # times what the remaining units are expected to take


class Describer:
    """It works beside the review. Whatever goes wrong here only leaves that without an overview."""

    def __init__(
        self,
        inputs: ReviewInputs,
        models: ServedModels,
        prompts: Prompts,
        selection: Selection,
        hunks: Sequence[KeyedHunk],
        known: OverviewState,
        units: int,
    ) -> None:
        self._inputs, self._models, self._prompts = inputs, models, prompts
        self._selection, self._hunks, self._known = selection, hunks, known
        self._started = time.monotonic()
        self._units, self._offered = units, 0
        self._postponed: list[PromptInputs] = []
        self._unanswered: Counter[str] = Counter()  # by hunk key; a long hunk is in several units
        self._notes: list[FileNote] = []
        self._summaries: list[str] = []  # one for each answer; empty unless it can stand alone
        self._requests: list[Request] = []
        self._failure = ""
        self._tasks: list[asyncio.Task[None]] = []
        self._reading_issues = self._spawn(self._read_issues)
        self._concluding: asyncio.Task[None] | None = None

    def offer(self, parts: Sequence[PromptInputs]) -> None:
        """A unit is asked about while its prompt is cached, unless the review may need the time."""
        self._offered += 1
        seconds_each = (time.monotonic() - self._started) / self._offered
        needed = seconds_each * (self._units - self._offered + 1) * TIME_MARGIN
        left = self._inputs.options.seconds_left()
        for shown in parts:
            if any(one.outline_only and one.file.status != "deleted" for one in shown.unit.pieces):
                continue  # other units show these hunks in full
            self._unanswered.update(keyed.key for keyed in shown.unit.hunks)
            if left is None or left > needed:
                self._spawn(partial(self._describe, shown))
            else:
                self._postponed.append(shown)

    def conclude_if_ready(self) -> None:
        """The last question need not wait for the verifier. Call it only if no unit has failed."""
        if self._offered == self._units and not self._postponed:
            self._conclusion()

    async def finish(self) -> None:
        """Call it once every hunk is reviewed."""
        left = self._inputs.options.seconds_left()
        seconds = MOST_WAIT_SECONDS if left is None else min(left, MOST_WAIT_SECONDS)
        with self._inputs.steps.timed("overview"):
            _, unfinished = await asyncio.wait([self._conclusion()], timeout=max(seconds, 0))
        if cause := self._failure or ("time ran out" if unfinished else ""):
            log.warning("the change could not be described: %s", cause)
            self._inputs.steps.note("overview", "skipped", cause)

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def state(self, unreviewed: Collection[str] = ()) -> OverviewState:
        """A note on a hunk is kept only if all parts of that hunk were described."""
        finished = [
            note
            for note in self._notes
            if not any(self._unanswered[key] or key in unreviewed for key in note.hunks)
        ]
        return self._known.model_copy(update={"notes": [*self._known.notes, *finished]})

    def _spawn(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        async def unless_failed() -> None:
            try:
                if not self._failure:
                    await work()
            except Error as error:
                self._failure = str(error)
            except Exception:
                log.exception("error: this is a bug; please report it")
                self._failure = "a bug; see the log"

        self._tasks.append(task := asyncio.create_task(unless_failed()))
        return task

    async def _read_issues(self) -> None:
        known, self._known = self._known, self._known.without_issues()
        self._requests, self._known = await read_requests(
            self._inputs.change, self._models, self._prompts, known
        )

    def _conclusion(self) -> asyncio.Task[None]:
        if not self._concluding:
            for shown in reversed(self._postponed):  # the newest are the likeliest to be cached
                self._spawn(partial(self._describe, shown))
            self._concluding = self._spawn(partial(self._conclude, list(self._tasks)))
        return self._concluding

    async def _conclude(self, earlier_tasks: Sequence[asyncio.Task[None]]) -> None:
        await asyncio.gather(*earlier_tasks)
        if self._failure or self._known.overview:
            return
        await self._describe_the_rest()
        if self._failure:
            return
        known = self.state()
        if len(self._summaries) == 1 and self._summaries[0]:
            known = known.model_copy(update={"overview": Overview(summary=self._summaries[0])})
        else:
            change = self._inputs.change, self._selection, self._hunks
            known = await merged(self._models, self._prompts, *change, self._requests, known)
        self._known, self._notes = known, []

    async def _describe_the_rest(self) -> None:
        """Hunks that needed no review but lack a note, as when they shared one with an old hunk."""
        described = {key for note in self.state().notes for key in note.hunks}
        if not (rest := [keyed for keyed in self._hunks if keyed.key not in described]):
            return
        models, tasks = self._models, []
        for unit in pack(rest, models.budget.diff(self._prompts.fixed_tokens)):
            for part in await fit(models, self._prompts, (models.members[0], PromptInputs(unit))):
                if not isinstance(part, PromptInputs):
                    raise ModelError(f"a line {NO_ROOM}")
                self._unanswered.update(keyed.key for keyed in part.unit.hunks)
                tasks.append(self._spawn(partial(self._describe, part)))
        await asyncio.gather(*tasks)

    async def _describe(self, shown: PromptInputs) -> None:
        await self._reading_issues
        if self._failure:
            return
        described = {key for note in self._known.notes for key in note.hunks}
        keys_of: dict[str, list[str]] = defaultdict(list)
        for piece in shown.unit.pieces:  # an edit that repeats is described once, where it is shown
            keys_of[piece.file.path] += (keyed.key for keyed in (piece.source, *piece.repeats))
        new = [(path, keys) for path, keys in keys_of.items() if not described.issuperset(keys)]
        for start in range(0, len(new), MOST_FILES):
            await self._ask(replace(shown, look_ups=()), dict(new[start : start + MOST_FILES]))
        self._unanswered.subtract(keyed.key for keyed in shown.unit.hunks)

    async def _ask(self, shown: PromptInputs, keys_of: dict[str, list[str]]) -> None:
        is_simple = not self._requests and len(self._selection.files) < WALKTHROUGH_FILES
        is_whole = is_simple and len({keyed.key for keyed in shown.unit.hunks}) == len(self._hunks)
        names, requests = short_paths(keys_of), [request.text for request in self._requests]
        prompt = self._prompts.describe(shown, list(names.values()), requests, is_whole)
        answer = await self._models.ask_in_passing(prompt, description_of(len(names)))
        self._summaries.append(answer.summary if is_whole else "")
        by_number = {one.n: one for one in answer.files}
        for number, keys in enumerate(keys_of.values(), 1):
            # A file that the answer leaves out gets an empty note, so it is not sent on every push.
            said = by_number.get(number, FileDescription(n=number))
            self._notes.append(
                FileNote(
                    hunks=list(dict.fromkeys(keys)),
                    text=said.does,
                    is_routine=said.is_routine,
                    compared_with=hash_of(self._requests),
                    requests=said.requests,
                )
            )
