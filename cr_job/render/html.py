"""One page that needs no network and runs no script."""

import base64
import hashlib
import re
from collections import Counter
from functools import lru_cache

from cr_core.text.control_characters import visible
from cr_job.domain.review import SEVERITIES, Review
from cr_job.render import charts, listing
from cr_job.render.lexers import lexer_for
from cr_job.render.next_steps import next_steps
from cr_job.render.summary import outcome, troubled_steps
from cr_job.render.templating import environment
from cr_job.render.walkthrough import walkthrough
from cr_job.text.wording import Wording

_TOKEN_CLASSES = {
    "Token.Comment": "tc",
    "Token.Keyword": "tk",
    "Token.Literal.String": "ts",
    "Token.Literal.Number": "tn",
    "Token.Name.Function": "tf",
    "Token.Name.Class": "tf",
}


def render(review: Review) -> str:
    counts = Counter(finding.severity for finding in review.findings)
    return page(
        "report.html",
        review.language,
        review=review,
        outcome=outcome(review),
        next_steps=next_steps(review),
        walkthrough=walkthrough(review),
        troubled_steps=troubled_steps(review),
        counts={severity: counts[severity] for severity in SEVERITIES},
        axes=charts.radar(review),
        tiles=charts.heat_map(review),
        points=charts.POINTS,
    )


def page(name: str, language: str, **values: object) -> str:
    templates = environment(
        finding_lines=listing.finding_lines,
        fix_lines=listing.fix_lines,
        snippet_lines=listing.snippet_lines,
        tokens=_tokens,
        code_spans=lambda text: re.split(r"`([^`\n]+)`", visible(text)),
        is_web_address=lambda url: bool(re.fullmatch(r"https?://\S+", url or "")),
    )
    templates.globals["say"] = Wording(language)
    style = templates.get_template("report.css").render()
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return templates.get_template(name).render(values, style=style, style_hash=style_hash)


@lru_cache(maxsize=4096)
def _tokens(line: str, path: str) -> list[tuple[str, str]]:
    """(CSS class, text) pairs. Lines are read singly, as an excerpt may start inside a string."""
    if not (lexer := lexer_for(path)):
        return [("", line)]
    pairs: list[tuple[str, str]] = []
    for kind, text in lexer.get_tokens(line):
        name = next(
            (name for family, name in _TOKEN_CLASSES.items() if str(kind).startswith(family)), ""
        )
        if pairs and pairs[-1][0] == name:
            text = pairs.pop()[1] + text
        pairs.append((name, text.removesuffix("\n")))
    return pairs
