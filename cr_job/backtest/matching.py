"""Which findings say what a person said."""

from collections.abc import Callable, Sequence

from cr_core.secrets import redact
from cr_core.text.words import own_words
from cr_job.backtest.cases import Comment, PastReview
from cr_job.backtest.results import Pair
from cr_job.domain.review import Finding

NEARBY_LINES = 3
SAME_MEANING = 0.35
METHOD = (
    f"A finding matches a comment if it is in the same file within {NEARBY_LINES} lines, and the "
    f"embeddings of their words have a cosine of {SAME_MEANING} or more; each is matched at most "
    "once. That is a rough judge: read the pairs. A finding that matches nothing is not thereby "
    "wrong. Intervals are 95%, from resampling whole changes, and for shares no narrower than "
    "Wilson's."
)

Similarity = Callable[[Sequence[str], Sequence[str]], list[list[float]]]


def pair_up(past: PastReview, findings: Sequence[Finding], similarity: Similarity) -> list[Pair]:
    comments = [*past.expected, *past.rejected]
    near = [
        (row, column)
        for row, comment in enumerate(comments)
        for column, finding in enumerate(findings)
        if _is_near(comment, finding)
    ]
    texts = [own_words(comment.body) or comment.body for comment in comments]
    cosines = similarity(texts, [finding.message for finding in findings]) if near else []
    partner: dict[int, int] = {}
    for row, column in sorted(near, key=lambda at: -cosines[at[0]][at[1]]):
        if row not in partner and column not in partner.values():
            partner[row] = column
    pairs = []
    for row, comment in enumerate(comments):
        cosine = round(cosines[row][partner[row]], 2) if row in partner else None
        pairs.append(
            Pair(
                comment=comment.model_copy(update={"body": redact(comment.body)}),
                is_known_wrong=row >= len(past.expected),
                finding=findings[partner[row]] if row in partner else None,
                similarity=cosine,
                is_match=cosine is not None and cosine >= SAME_MEANING,
            )
        )
    alone = (one for column, one in enumerate(findings) if column not in partner.values())
    return pairs + [Pair(finding=finding) for finding in alone]


def _is_near(comment: Comment, finding: Finding) -> bool:
    if comment.path != finding.file:
        return False
    if (first := comment.line_start or comment.line_end) is None:
        return True
    last = comment.line_end or first
    is_close = first - NEARBY_LINES <= finding.end_line and finding.line <= last + NEARBY_LINES
    return is_close and comment.side == finding.side
