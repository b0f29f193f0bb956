"""Whether a refutation points at something that the verifier was really shown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cr_job.context.source_file import SourceFile
from cr_job.domain.finding_identity import squeeze
from cr_job.engine.model.ground import MIN_FRAGMENT_CHARS, QUOTE_CLEANERS
from cr_job.engine.model.listing import CodeRow
from cr_job.engine.model.prompt_inputs import VerifierInputs

MIN_PROSE_CHARS = 12  # of a quote from a search result or from the team's own text


class Proof(NamedTuple):
    lines: list[CodeRow]  # empty if it rests on a search result or on the team's own text


def proof(evidence: Sequence[str], question: VerifierInputs, team_text: str) -> Proof | None:
    """A weak model refutes anything, by quoting the finding's own lines or by making lines up."""
    own = squeeze(question.finding.quote)
    rows = [(row, squeeze(row.text)) for row in question.rows]
    prose = squeeze(team_text + "".join(one.heading for one in question.all_look_ups))
    lines, cites_prose, invented = [], False, 0
    for item in evidence:
        quotes = list(_single_lines(item))
        found = [
            (quote, row)
            for quote in quotes
            for row, text in rows
            if quote == text or (len(quote) >= MIN_FRAGMENT_CHARS and quote in text)
        ]
        is_prose = any(len(quote) >= MIN_PROSE_CHARS and quote in prose for quote in quotes)
        invented += bool(quotes) and not (found or is_prose)
        cites_prose |= is_prose and not found
        telling = (row for quote, row in found if quote not in own and not _is_new_comment(row))
        lines += sorted(telling, key=lambda row: row.file != question.finding.file)[:1]
    is_sound = (lines or cites_prose) and not invented
    return Proof(list(dict.fromkeys(lines))) if is_sound else None


def _single_lines(item: str) -> Iterator[str]:
    for row in item.split("\n"):
        forms = dict.fromkeys(squeeze(clean(row)) for clean in QUOTE_CLEANERS)
        yield from (form for form in forms if any(map(str.isalnum, form)))


def _is_new_comment(row: CodeRow) -> bool:
    """The change's author could write anything there."""
    return row.sign == "+" and not SourceFile(row.file, "").looks_like_code(row.text)
