"""The review as a compiler would report it, with the verdict last."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cr_core.text.translation import translated
from cr_job.domain.review import Finding, Review
from cr_job.render.console import ConsoleRow
from cr_job.render.listing import CodeLine, finding_lines, fix_lines, one_line
from cr_job.render.next_steps import next_steps
from cr_job.render.summary import location, marks, outcome, troubled_steps
from cr_job.render.walkthrough import walkthrough
from cr_job.text.wording import Wording

MAX_SKIPPED_PER_REASON = 10
MAX_HELD_BACK_REASONS = 5

_SEVERITY_STYLES = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "cyan"}
_TONE_STYLES = {"bad": "bold red", "warn": "bold yellow", "good": "bold green"}
_GUTTERS = {  # sign, its style, the code's style
    "context": ("|", "blue", "dim"),
    "flagged": (">", "bold red", "bold"),
    "removed": ("-", "red", "red"),
    "added": ("+", "green", "green"),
}


def rows(review: Review) -> list[ConsoleRow]:
    say = Wording(review.language)
    result = list(_overview(review, say))
    for finding in review.findings:
        result += _finding(finding, say)
    if remarks := [*_issues(review, say), *_unreviewed(review, say), *_remarks(review, say)]:
        result += *remarks, ConsoleRow()
    headline, detail, tone = outcome(review)
    return [*result, ConsoleRow(headline + say(": "), detail, _TONE_STYLES[tone])]


def _overview(review: Review, say: Wording) -> Iterator[ConsoleRow]:
    colon = say(": ")
    if review.overview and review.overview.summary:
        yield ConsoleRow(say("overview") + colon, one_line(review.overview.summary), "bold")
        yield ConsoleRow()
    if not (guide := walkthrough(review)):
        return
    yield ConsoleRow(guide.title + colon, lead_style="bold")
    for area in guide.areas:
        facts = say(", ").join(filter(None, (area.place, area.size)))
        yield ConsoleRow("  - ", one_line(area.title + say.aside(facts) + colon + area.text))
    if guide.starts:
        yield ConsoleRow(say("start") + colon, lead_style="bold")
    for number, (path, reason, text) in enumerate(guide.starts, 1):
        yield ConsoleRow(f"  {number}. ", one_line(path + say.aside(reason) + colon + text))
    yield ConsoleRow()


def _issues(review: Review, say: Wording) -> Iterator[ConsoleRow]:
    if not (review.overview and review.overview.issues):
        return
    yield ConsoleRow(say("issues") + say.aside(say("issues.advice")) + say(": "), lead_style="bold")
    for issue in review.overview.issues:
        found = say("issue.not_done" if issue.not_done else "issue.done")
        yield ConsoleRow("  ", one_line(issue.title) + say(": ") + found)
        yield from (ConsoleRow("    - ", one_line(request)) for request in issue.not_done)


def _finding(finding: Finding, say: Wording) -> Iterator[ConsoleRow]:
    code, fix = finding_lines(finding), fix_lines(finding)
    width = max(2, *(len(str(line.number)) for line in code + fix))
    margin = " " * width
    colour = _SEVERITY_STYLES[finding.severity]
    tags = say(", ").join([finding.rule_id or say(finding.category), *marks(finding, say)])

    def note(label: str, text: str = "") -> ConsoleRow:
        return ConsoleRow(f"{margin} = {label}{say(': ')}", text, "blue")

    yield ConsoleRow(say(finding.severity) + " ", one_line(f"[{tags}]"), f"bold {colour}", colour)
    yield ConsoleRow(f"{margin} ", finding.message.strip().replace("\n\n", "\n"), style="bold")
    yield ConsoleRow(f"{margin}--> ", one_line(location(finding)), "blue", wraps=False)
    yield from _code(code, width, finding.file)
    if fix:
        yield note(say("fix"))
        yield from _code(fix, width, None)
    if finding.test_outline:
        yield note(say("test_outline"), one_line(finding.test_outline))
    if not finding.is_established and finding.verification:
        yield note(say("verification"), one_line(translated(finding.verification, say)))
    for source in finding.sources:
        if source.url or source.title != finding.rule_id:
            cited = one_line(f"{translated(source.title, say, 'source')} {source.url or ''}")
            yield note(say("based_on"), cited)._replace(wraps=not source.url)
    yield ConsoleRow()


def _code(lines: Sequence[CodeLine], width: int, file: str | None) -> Iterator[ConsoleRow]:
    for line in lines:
        sign, sign_style, style = _GUTTERS[line.role]
        yield ConsoleRow(
            f"{line.number:>{width}} {sign} ", line.text, sign_style, style, file, False
        )


def _unreviewed(review: Review, say: Wording) -> Iterator[ConsoleRow]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for file in review.files:
        if file.status != "reviewed":
            groups[file.status, file.reason].append(one_line(file.path))
    if groups:
        yield ConsoleRow(say("not_reviewed") + say(": "), lead_style="bold")
    for (status, reason), paths in sorted(groups.items()):
        shown = paths if status == "failed" else paths[:MAX_SKIPPED_PER_REASON]
        if len(shown) < len(paths):
            shown.append(say("more", n=len(paths) - len(shown)))
        text = one_line(translated(reason, say)) + say(": ") + ", ".join(shown)
        yield ConsoleRow(f"  {say(status)}  ", text, "bold red" if status == "failed" else "dim")


def _remarks(review: Review, say: Wording) -> Iterator[ConsoleRow]:
    colon = say(": ")
    if review.suppressed:
        reasons = Counter(one_line(translated(one.reason, say), 100) for one in review.suppressed)
        common = reasons.most_common(MAX_HELD_BACK_REASONS)
        yield ConsoleRow(say("held_back", n=len(review.suppressed)) + colon, lead_style="bold")
        yield from (ConsoleRow(f"  {count:>3}  ", reason, "dim") for reason, count in common)
        if rest := len(review.suppressed) - sum(count for _, count in common):
            yield ConsoleRow("  ", say("more", n=rest))
    if review.fixed:
        yield ConsoleRow(say("fixed", n=len(review.fixed)), lead_style="green")
    for notice in review.notices:
        yield ConsoleRow(say("note") + colon, one_line(translated(notice, say)), "bold")
    for step in troubled_steps(review):
        style = "bold red" if step.status == "failed" else "bold yellow"
        text = translated(step.name, say, "step") + colon + translated(step.cause, say)
        yield ConsoleRow(say(step.status) + colon, one_line(text), style)
    if steps := next_steps(review):
        yield ConsoleRow(say("next") + colon, say.sentences(*steps), "bold")
