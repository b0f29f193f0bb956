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
    """The finding's own lines prove nothing: a weak model quotes them to refute anything."""
    own = squeeze(question.finding.quote)
    rows = [(row, squeeze(row.text)) for row in question.rows if not _is_new_comment(row)]
    prose = squeeze(team_text + "".join(one.heading for one in question.all_look_ups))
    lines, cites_prose = [], False
    for quote in (quote for quote in _single_lines(evidence) if quote not in own):
        is_telling = len(quote) >= MIN_FRAGMENT_CHARS
        matches = [row for row, text in rows if quote == text or (is_telling and quote in text)]
        lines += sorted(matches, key=lambda row: row.file != question.finding.file)[:1]
        cites_prose |= len(quote) >= MIN_PROSE_CHARS and quote in prose
    return Proof(list(dict.fromkeys(lines))) if lines or cites_prose else None


def _single_lines(evidence: Sequence[str]) -> Iterator[str]:
    for row in (row for quote in evidence for row in quote.split("\n")):
        forms = dict.fromkeys(squeeze(clean(row)) for clean in QUOTE_CLEANERS)
        yield from (form for form in forms if any(map(str.isalnum, form)))


def _is_new_comment(row: CodeRow) -> bool:
    """The change's author could write anything there."""
    return row.sign == "+" and not SourceFile(row.file, "").looks_like_code(row.text)
