"""A finding, verified again after someone has said why it is wrong.

Words can talk a model into a verdict. So a refutation counts only if the verifier gives it a second
time, in a prompt that has the code that the words led to and none of the words.
"""

from dataclasses import replace
from typing import NamedTuple

from cr_core.secrets import redact
from cr_job.engine.model.answers import Verification
from cr_job.engine.model.candidates import Candidate
from cr_job.engine.model.prompt_inputs import AnswerInputs
from cr_job.engine.model.refutation import Proof
from cr_job.engine.model.verify import MAX_REASONING_CHARS, Verifier


class Verdict(NamedTuple):
    reason: str
    proof: Proof | None = None  # that the finding is wrong


async def weigh_objection(verifier: Verifier, candidate: Candidate, asked: AnswerInputs) -> Verdict:
    plain = await verifier.first_question(candidate, asked.shown)
    said = "\n".join(turn.text for turn in asked.question.turns if turn.is_waiting)
    heard, answer, proof = await verifier.weigh(
        candidate, replace(plain, look_ups=asked.look_ups, objection=said)
    )
    if not (proof and proof.lines):
        return _verdict(answer, None)
    # Without the searches' headings, which the words may have chosen.
    code = [snippet for look_up in heard.look_ups for snippet in look_up.snippets]
    places = [f"{row.file}:{row.number}" for row in proof.lines]
    _, answer, proof = await verifier.weigh(
        candidate, replace(plain, fetched=code, pointed_at=places)
    )
    return _verdict(answer, proof)


def _verdict(answer: Verification, proof: Proof | None) -> Verdict:
    """A withdrawal lasts while the lines that it cites do, so it needs some."""
    if proof and proof.lines:
        return Verdict(redact(answer.counterargument)[:MAX_REASONING_CHARS], proof)
    is_confirmed = answer.verdict == "confirmed"
    return Verdict(redact(answer.argument)[:MAX_REASONING_CHARS] if is_confirmed else "")
