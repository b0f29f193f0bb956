import io
import subprocess
import sys

import pytest
from rich.console import Console

from cr_job.domain.review import FileResult, Step
from cr_job.render import console, terminal
from cr_job.render.colour import paint
from cr_job.render.summary import outcome
from tests.cr_job.render.reviews import finding, review, saying, typical


def plain(value):
    return console.plain(terminal.rows(value))


def painted(value, **options):
    console = Console(file=io.StringIO(), **{"width": 80} | options)
    paint(terminal.rows(value), console)
    return console.file.getvalue()


def test_a_finding_reads_like_a_compiler_error():
    source = "a = 1\nb = eval(x)\nc = 3\n"
    one = finding(2, source=source, file="a.py", message="Runs x.", suggestion="b = int(x)")
    assert plain(review(one)) == (
        "high [security]\n"
        "   Runs x.\n"
        "  --> a.py:2\n"
        " 1 | a = 1\n"
        " 2 > b = eval(x)\n"
        " 3 | c = 3\n"
        "   = fix:\n"
        " 2 - b = eval(x)\n"
        " 2 + b = int(x)\n"
        "\n"
        "Needs a look: 1 finding (1 high). 1 of 1 file reviewed.\n"
    )


@pytest.mark.parametrize(
    ("value", "headline"),
    [
        (review(), "Clean"),
        (review(model=None), "Rules only"),
        (review(status="incomplete"), "Incomplete"),
        (review(status="incomplete", files=[]), "Incomplete"),
        (review(files=[]), "Nothing reviewed"),
        (review(files=[FileResult(path="a.png", status="skipped")]), "Nothing reviewed"),
        (review(steps=[Step(name="context", status="degraded")]), "Reviewed with gaps"),
        (review(finding(), fail_on="high"), "Failed"),
        (review(finding(), fail_on="high", status="incomplete"), "Failed and incomplete"),
        (review(finding(verdict="unsure"), fail_on="high"), "Needs a look"),
    ],
)
def test_only_a_whole_review_by_a_model_is_clean(value, headline):
    assert plain(value).splitlines()[-1].startswith(f"{headline}: ")
    assert (outcome(value).tone == "good") == ("No findings." in plain(value))
    assert (outcome(value).tone == "good") == (headline == "Clean")


def test_doubts_gaps_and_test_outlines_are_shown():
    text = plain(typical())
    for expected in (
        "medium [concurrency, unsure]",
        "low [business, follow-up]",
        "= test outline: Refund one order from two threads.",
        "= verification: The caller may hold a row lock.",
        "skipped  lock file: poetry.lock",
        "degraded: knowledge: the snapshot is 9 days old",
        "1  dismissed in !377",
    ):
        assert expected in text
    assert "[security, unverified]" in plain(review(finding(verdict="unverified")))


def test_every_failed_file_is_named_and_skipped_ones_are_counted():
    files = [
        FileResult(path=f"{status}{n}.py", status=status, reason="why")
        for status in ("failed", "skipped")
        for n in range(30)
    ]
    text = plain(review(files=files, status="incomplete"))
    assert all(f"failed{n}.py" in text for n in range(30))
    assert "skipped9.py, and 20 more" in text


@pytest.mark.parametrize("show", [plain, painted])
def test_repository_text_cannot_steer_the_terminal(show):
    text = show(saying("[red]x[/] :smile: \x1b[2J\x9b\x07\u202e\rsection_end\nClean: No findings."))
    assert not set(text) & set("\x1b\x9b\x07\r\u202e")
    assert "[red]x[/] :smile:" in text
    assert "\nClean:" not in text


def test_a_terminal_gets_colour_and_wrapped_prose_but_whole_code_lines():
    value = review(finding(message="word " * 30))
    assert "\x1b[94mdef" in painted(value, force_terminal=True).replace("2;", "")
    lines = painted(value, width=40).splitlines()
    assert max(len(line.rstrip()) for line in lines if "word" in line) <= 40
    assert any(line.endswith('WHERE id = {order_id}")') for line in lines)


def test_a_job_log_loads_no_heavy_library():
    script = (
        "import sys; from cr_job.render.outputs import Outputs;"
        "from tests.cr_job.render.reviews import typical;"
        "Outputs().write(typical()); print({'rich', 'pygments', 'jinja2'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.endswith("Degraded: knowledge.\nset()\n")
