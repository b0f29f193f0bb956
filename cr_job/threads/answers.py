"""The text of the reviewer's answers, and posting each of them once."""

from collections.abc import Sequence

from cr_core.comments.addressing import MAX_RULE_CHARS, remembered_id
from cr_core.comments.markers import AnswerMarker, Withdrawal, hide
from cr_core.comments.thread import Note
from cr_job.domain.question import Answer
from cr_job.domain.review import Review
from cr_job.render.summary import outcome
from cr_job.text.wording import Wording
from cr_job.threads import sanitize
from cr_job.threads.existing import read_existing
from cr_job.threads.forge import Forge
from cr_job.threads.waiting import MOST_FOR_A_PERSON, MOST_FOR_AN_MR, Request

MAX_ANSWER_CHARS = 4000
MOST_LINES_CITED = 4


def answer_text(answer: Answer, withdrawal: Withdrawal | None, gates: bool, say: Wording) -> str:
    """Code states what became of the finding, whatever the model wrote."""
    opening = closing = ""
    if answer.refutation:
        lines = answer.refutation.lines[:MOST_LINES_CITED]
        places = say(", ").join(sanitize.code(f"{path}:{line}", 300) for path, line in lines)
        opening = say("answer.fixed" if withdrawal and withdrawal.is_fix else "answer.wrong")
        closing = f"{say('evidence')}{say(': ')}{places}" if places else ""
    elif answer.is_objection:
        opening = say("answer.stands" if answer.was_verified else "answer.not_verified")
        closing = say("answer.gates") if gates else ""
    return joined([opening, sanitize.paragraphs(answer.text, MAX_ANSWER_CHARS), closing])


def remembered_text(
    note: Note, text: str, by_maintainer: bool, uses_knowledge: bool, say: Wording
) -> str:
    if note.is_internal:
        return say("remember.internal")
    if not 0 < len(text) <= MAX_RULE_CHARS:
        return say("remember.unfit", most=MAX_RULE_CHARS)
    kind = "rule" if by_maintainer else "proposal"
    effect = say(f"remember.{kind}.effect", id=remembered_id(text))
    unused = "" if uses_knowledge else say("remember.unused")
    quote = f"> {sanitize.prose(text, MAX_RULE_CHARS)}"
    return joined([say(f"remember.{kind}"), quote, say.sentences(effect, unused)])


def reviewed_text(review: Review) -> str:
    say, verdict = Wording(review.language), outcome(review)
    reviewed = say("answer.reviewed", commit=(review.head_sha or "")[:8], verdict=verdict.headline)
    return say.sentences(reviewed, verdict.detail)


def limit_text(say: Wording) -> str:
    return say("answer.limit", person=MOST_FOR_A_PERSON, mr=MOST_FOR_AN_MR)


def joined(paragraphs: Sequence[str]) -> str:
    return "\n\n".join(filter(None, paragraphs))


def post_answer(
    forge: Forge, request: Request, text: str, say: Wording, withdrawal: Withdrawal | None = None
) -> None:
    """Unless another run has answered meanwhile. Of two that raced, the later note is deleted."""
    last, ids = request.notes[-1], [note.id for note in request.notes]
    marker = AnswerMarker(
        notes=ids,
        asker=last.author.id,
        asked_at=last.created_at,
        is_limit=request.is_over_limit,
        withdrawal=withdrawal,
    )
    # Under a person's account, nothing else tells readers that the person did not write it.
    signature = "" if forge.bot.is_bot else f"<sub>{say('answer.automatic')}</sub>"
    body = joined([text, signature, hide("answer", marker)])

    def saved() -> list[None]:
        return [] if read_existing(forge).heard.isdisjoint(ids) else [None]

    if not saved():
        forge.patience.write_once(
            lambda: forge.reply(request.thread, body, request.is_internal), saved
        )
