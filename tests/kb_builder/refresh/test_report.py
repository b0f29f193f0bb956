import json
from datetime import UTC, datetime, timedelta

import pytest

from cr_core.knowledge.entry import Entry
from cr_job.rules import secrets as leaks
from kb_builder.report.page import render_page
from kb_builder.report.statistics import TopLesson, summarise
from kb_builder.report.table import print_tables
from tests.kb_builder.refresh.shop import finding

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
HOSTILE = '"></a></style><script>alert(1)</script><img src=//127.0.0.1/x onerror=alert(2)>[/red]'


def found(rule="", outcome="none", mr=1, day=0, **fields):
    return Entry(
        id="note",
        kind="finding",
        text="message",
        rule_id=rule,
        outcome=outcome,
        mr=mr,
        created_at=MONDAY + timedelta(days=day),
        **{"category": "bug"} | fields,
    )


def dismissed(rule, mrs, **fields):
    return [found(rule, "dismissed", mr, **fields) for mr in mrs]


def hostile_statistics():
    fields = {"reason": HOSTILE, "url": "javascript:alert(3)", "models": (HOSTILE,)}
    lessons = [TopLesson(text=f"{HOSTILE}\x1b[2J", note=HOSTILE, url=f"https://a.test/{HOSTILE}")]
    return summarise(HOSTILE, dismissed(HOSTILE, [1, 2, 3], **fields), lessons, None)


def test_shares_by_rule_model_and_week():
    entries = [
        found("float", "acted", day=-1),
        found("float", "dismissed", day=0),
        found("float", day=6),
        found(outcome="acted", day=14, models=("large", "small")),
        found(day=14, models=("small",)),
    ]

    statistics = summarise("p", entries, [], None)

    def rows(tallies):
        return [(row.name, row.findings, row.acted, row.dismissed) for row in tallies]

    assert rows(statistics.rules) == [("float", 3, 1, 1), ("(bug, no rule)", 2, 1, 0)]
    assert rows(statistics.models) == [
        ("(rules alone)", 3, 1, 1),
        ("small", 2, 1, 0),
        ("large", 1, 1, 0),
    ]
    assert (statistics.total.acted_share, statistics.total.dismissed_share) == (0.4, 0.2)
    weeks = [(str(week.monday), week.findings) for week in statistics.weeks]
    assert weeks == [("2026-02-23", 1), ("2026-03-02", 2), ("2026-03-09", 0), ("2026-03-16", 2)]
    assert summarise("p", entries, [], MONDAY).total.findings == 4


def test_a_rule_is_worth_muting_when_several_merge_requests_mostly_dismiss_it():
    entries = [
        *dismissed("noisy", [1, 2, 3]),
        found("noisy", "acted"),
        *dismissed("one big merge request", [1] * 9),
        *dismissed("only half", [1, 2, 3]),
        *[found("only half")] * 3,
        *dismissed("critical", [1, 2, 3], severity="critical"),
        *dismissed("", [1, 2, 3]),
        *dismissed(leaks.RULE_ID, [1, 2, 3]),
    ]
    assert [rule.name for rule in summarise("p", entries, [], None).worth_muting] == ["noisy"]


def test_the_command_reports_what_refresh_collected(shop, settings, gitlab, cli, tmp_path):
    for number in (1, 2, 3):
        mr = shop.merge("金额不要用浮点数，请用 Decimal")
        thread = mr.comment(
            gitlab.bot, finding(rule_id="no-print"), mr.threads[0].position["new_path"], 3
        )
        thread.reply(shop.lead, f"误报 {number}")
    shop.refresh(settings)
    report = ("kb-builder", "report", "--project", shop.path)
    env = {"CR_KB": settings.kb}

    table = cli(*report, "--html", "page.html", env=env).stdout
    data = json.loads(cli(*report, "--json", "-", env=env).stdout)

    assert "3 merge requests, 3 review comments, 3 findings: 0% acted on, 100% dismissed" in table
    assert [(rule["name"], rule["reason"]) for rule in data["worth_muting"]] == [
        ("no-print", "误报 3")
    ]
    for shown in (table, (tmp_path / "page.html").read_text()):
        assert "请用 Decimal" in shown and "raised in 3 MRs" in shown and "muting" in shown
    missing = cli(*report, env={"CR_KB": tmp_path / "typo"})
    assert missing.returncode == 3 and not (tmp_path / "typo").exists()


def test_an_empty_report_says_what_to_do(capsys):
    statistics = summarise("p", [], [], None)
    print_tables(statistics)
    assert "kb-builder refresh" in capsys.readouterr().out
    assert "kb-builder refresh" in render_page(statistics)


def test_hostile_text_does_not_steer_the_terminal(capsys):
    print_tables(hostile_statistics())
    shown = capsys.readouterr().out
    assert HOSTILE in shown and "\x1b" not in shown


@pytest.mark.stack
def test_hostile_text_stays_text_in_a_browser(tmp_path):
    from tests.browser import visit

    (tmp_path / "page.html").write_text(render_page(hostile_statistics()))
    for enforce_csp in (True, False):
        with visit(tmp_path / "page.html", enforce_csp=enforce_csp) as seen:
            page = seen.page
            for place in ("h1", "#muting", "#rules", "#models", "#lessons"):
                assert HOSTILE in page.inner_text(place)
            assert page.locator("script, img").count() == 0
            links = [link.get_attribute("href") for link in page.locator("a").all()]
            assert links == [f"https://a.test/{HOSTILE}"]
            assert (seen.requests, seen.problems) == ([], [])
