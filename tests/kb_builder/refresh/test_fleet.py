"""Real reviews, then a refresh, then the report: the ledger is all that they share."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cr_core.comments.markers import hide, reveal, without_marker
from cr_core.errors import UsageError
from cr_core.knowledge.build.forgotten import mark
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.knowledge.writer import open_writer
from cr_job.threads.ledger import Ledger
from kb_builder.commands.report import report
from kb_builder.refresh.cursor import Cursor
from kb_builder.refresh.run import STATE
from kb_builder.report.fleet import summarise_fleet
from kb_builder.report.fleet_wording import FleetWording, share
from kb_builder.report.merges import read_merges
from kb_builder.report.page import render_fleet
from tests.cr_job.chinese.scan import english_in
from tests.inprocess import review_mr
from tests.kb_builder.refresh.shop import SOURCE, Shop
from tests.repos import Repo
from tests.servers.gitlab_packages import pipeline

ENGLISH = FleetWording(is_chinese=False)
FAULT, MESSAGE = "share = amount / count\n", "Division by zero when count is 0."


@pytest.fixture
def faulty(shop, model):
    """Opens a merge request with one critical fault, and reviews it."""
    model.plant("amount / count", "critical", MESSAGE)

    def open_(project=shop.project, **options):
        path = f"share{len(project.mrs)}.py"
        mr = project.open_mr({path: SOURCE + FAULT})
        mr.path, mr.review = path, review_mr(mr, model, **options)
        return mr

    return open_


def fleet_of(shop, settings):
    shop.refresh(settings)
    return summarise_fleet(["acme"], {shop.path: read_merges(settings, shop.path)}, None, {})


def fates(fleet):
    return {name: count for name, count in fleet.total.serious if count and name != "findings"}


def its_thread(mr):
    return next(thread for thread in mr.threads if thread.position)


def summary_of(mr):
    return next(note for note in mr.notes if "cr-job:ledger" in note.body)


def stored_ledger(mr):
    return reveal(summary_of(mr).body, Ledger)


def rewrite_ledger(mr, **fields):
    note, ledger = summary_of(mr), stored_ledger(mr).model_copy(update=fields)
    note.edit(f"{without_marker(note.body)}\n\n{hide('ledger', ledger)}")


def test_each_fate_of_a_serious_finding(shop, settings, model, faulty):
    shop.merge()
    fixed, dismissed, resolved, unseen = faulty(), faulty(), faulty(), faulty()
    fixed.push({fixed.path: SOURCE + "share = divide(amount, count)\n"})
    second = review_mr(fixed, model)
    its_thread(dismissed).reply(shop.lead, "False positive")
    its_thread(resolved).reply(resolved.author, "Won't fix")
    its_thread(resolved).resolve(resolved.author)
    unseen.push({unseen.path: SOURCE + "share = divide(amount, count)\n"})
    for mr in (fixed, dismissed, resolved, unseen):
        mr.merge()

    fleet = fleet_of(shop, settings)

    total = fleet.total
    assert fates(fleet) == {"fixed": 2, "dismissed": 1, "unfixed": 1}
    assert (total.merged, total.complete, total.outdated, total.not_reviewed) == (5, 3, 1, 1)
    [left] = fleet.merged_unfixed
    assert (left.mr, left.message, left.is_objected_to) == (resolved.iid, MESSAGE, True)
    assert left.url == f"{resolved.url}#note_{its_thread(resolved).notes[0].id}"
    usages = [second.usage, *(mr.review.usage for mr in (fixed, dismissed, resolved, unseen))]
    assert total.prompt_tokens == sum(usage.prompt_tokens for usage in usages) > 0
    assert (total.runs, total.timed_merge_requests) == (5, 4)
    [find] = (step for step in resolved.review.steps if step.name == "find")
    assert stored_ledger(resolved).spent.seconds >= round(find.seconds, 2) > 0


def test_a_reviewer_who_resolves_a_standing_fault_dismisses_it(shop, settings, faulty):
    before, after, fixed = faulty(), faulty(), faulty()
    its_thread(before).resolve(shop.lead)
    fixed.push({fixed.path: SOURCE + "share = divide(amount, count)\n"})
    its_thread(fixed).resolve(shop.lead)
    for mr in (before, after, fixed):
        mr.merge()
    its_thread(after).resolve(shop.lead)

    fleet = fleet_of(shop, settings)

    assert fates(fleet) == {"dismissed": 1, "unfixed": 1, "fixed": 1}
    assert [one.mr for one in fleet.merged_unfixed] == [after.iid]


def test_a_finding_that_is_refuted_later_was_not_fixed(shop, settings, model, faulty):
    mr = faulty()
    model.judge(MESSAGE, "refuted")
    mr.push({mr.path: SOURCE.replace("total_30", "last") + FAULT})
    assert review_mr(mr, model).suppressed
    mr.push({"other.py": "x = 1\n"})
    review_mr(mr, model)
    mr.merge()
    assert fates(fleet_of(shop, settings)) == {"withdrawn": 1}


@pytest.mark.parametrize("is_old_ledger", [False, True])
def test_an_edit_that_leaves_the_fault_is_no_fix(shop, settings, model, faulty, is_old_ledger):
    mr = faulty()
    mr.push({mr.path: SOURCE + "share = 100 * amount / count\n"})
    last = review_mr(mr, model)
    if is_old_ledger:
        rewrite_ledger(mr, thread_notes=None, spent=Ledger().spent)
    mr.merge()

    fleet = fleet_of(shop, settings)

    assert fates(fleet) == {"unfixed": 1}
    assert fleet.merged_unfixed[0].url.endswith(f"#note_{its_thread(mr).notes[0].id}")
    earlier = 0 if is_old_ledger else mr.review.usage.prompt_tokens
    assert fleet.total.prompt_tokens == last.usage.prompt_tokens + earlier


def test_a_finding_without_a_thread_links_the_summary(shop, settings, faulty):
    shop.project.repo.commit({".review/config.yml": "max_comments: 0\n"})
    mr = faulty()
    mr.push({"other.py": "x = 1\n"})
    mr.merge()

    [left] = fleet_of(shop, settings).merged_unfixed

    [summary] = mr.discussions
    assert (left.url, left.review) == (f"{mr.url}#note_{summary.notes[0].id}", "outdated")


def test_an_incomplete_review_is_listed_and_a_forged_ledger_ignored(shop, settings, model, faulty):
    real = faulty()
    forged = shop.open()
    forged.comment(shop.lead, summary_of(real).body)
    model.stop()
    broken = faulty()
    forged.merge()
    broken.merge()

    fleet = fleet_of(shop, settings)

    assert (fleet.total.incomplete, fleet.total.not_reviewed, fates(fleet)) == (1, 1, {})
    assert [one.mr for one in fleet.incomplete] == [broken.iid] and fleet.incomplete[0].failed_step


def test_a_store_of_an_earlier_release_is_read_once_more(shop, settings, faulty, capsys):
    faulty().merge()
    shop.merge()
    shop.refresh(settings)
    with open_writer(settings, shop.path) as writer:
        writer.delete(e.id for e in writer.entries() if e.kind in ("review", "unfixed"))
        cursor = Cursor.model_validate_json(writer.state(STATE))
        writer.set_state(STATE, cursor.model_dump_json(exclude={"has_reviews"}))

    old = summarise_fleet(["acme"], {shop.path: read_merges(settings, shop.path)}, None, {})
    assert (old.total.unknown, len(old.merged_unfixed)) == (2, 1)
    assert old.total.prompt_tokens is None and old.total.seconds is None
    assert [one.figure for one in ENGLISH.headlines(old)[-2:]] == ["unknown", "unknown"]
    total = fleet_of(shop, settings).total
    assert (total.complete, total.not_reviewed) == (1, 1)
    shop.refresh(settings)
    assert capsys.readouterr().out.endswith("nothing new\n")


def test_the_ledger_that_an_earlier_release_wrote_is_counted(shop, settings, gitlab):
    mr = shop.open()
    mr.comment(gitlab.bot, (Path(__file__).parents[2] / "stored/1/summary.md").read_text())
    mr.merge()
    fleet = fleet_of(shop, settings)
    assert fleet.total.reviewed == 1 and fleet.total.findings.findings and fleet.total.tokens
    assert fleet.total.seconds is None and "Not timed" in ENGLISH.notes(fleet)[-1]


def test_a_summary_without_a_verdict_does_not_lower_the_mean(shop, settings, gitlab, faulty):
    reviewed, unfinished = faulty(), shop.open()
    unfinished.comment(gitlab.bot, f"Not finished yet\n\n{hide('ledger', Ledger())}")
    reviewed.merge()
    unfinished.merge()
    total = fleet_of(shop, settings).total
    assert total.incomplete == 1 and total.tokens_per_merge_request == total.tokens > 0


@pytest.mark.parametrize("group", ["acme", "acme/shop/api"])
def test_snapshots(shop, job, faulty, group, tmp_path, monkeypatch):
    faulty().merge()
    shop.refresh(job(pipeline(shop.project)))
    monkeypatch.setattr("kb_builder.commands.report.load_settings", job)
    report(group=[group], json=tmp_path / "fleet.json")
    assert len(json.loads((tmp_path / "fleet.json").read_text())["merged_unfixed"]) == 1


def test_a_forgotten_finding_is_not_listed(shop, settings, faulty):
    mr = faulty()
    mr.merge()
    shop.refresh(settings)
    with open_writer(settings, shop.path) as writer:
        writer.forget([mark("entry", writer.entries("finding")[0].id)])
    shop.refresh(settings, reread=True)
    assert MESSAGE not in repr(shop.entries(settings))


def test_the_command_covers_groups_and_names_what_it_cannot_read(
    shop, gitlab, settings, faulty, cli, tmp_path
):
    paths = "acme/pay/core", "acme/pay/broken", "acme-labs/toy"
    shops = [shop, *(Shop(gitlab, Repo.create(tmp_path / path), path) for path in paths)]
    for one in shops:
        one.project.repo.commit({".review/config.yml": "language: zh\n"})
        faulty(one.project).merge()
        one.refresh(settings)
    shutil.rmtree(tmp_path / "kb" / scope_name("acme/pay/broken"))

    outputs = "--json", "fleet.json", "--html", "fleet.html"
    result = cli("kb-builder", "report", "--group", "Acme/", *outputs, env={"CR_KB": settings.kb})

    data = json.loads((tmp_path / "fleet.json").read_text())
    assert result.returncode == 3 and list(data["left_out"]) == ["acme/pay/broken"]
    assert [row["name"] for row in data["by_group"]] == ["acme/pay", "acme/shop"]
    assert data["total"]["serious"]["unfixed"] == len(data["merged_unfixed"]) == 2
    for shown in (result.stdout, (tmp_path / "fleet.html").read_text()):
        assert "未修复就合并" in shown and data["merged_unfixed"][0]["url"] in shown
        assert not english_in(shown, quoted=[MESSAGE, r"acme(?= )", "Change things"])


def test_a_mistyped_group_suggests_the_nearest(shop, settings, monkeypatch):
    shop.merge()
    shop.refresh(settings)
    monkeypatch.setenv("CR_KB", settings.kb)
    with pytest.raises(UsageError, match=r"did you mean acme/shop\?"):
        report(group=["acme/shpo"])


def test_a_period_without_merges_and_hostile_text(shop, settings, faulty):
    mr = faulty()
    mr.title = "<script>alert(1)</script>"
    mr.merge()
    page = render_fleet(fleet_of(shop, settings), ENGLISH)
    assert "&lt;script&gt;" in page and "<script" not in page

    merges = {shop.path: read_merges(settings, shop.path)}
    later = summarise_fleet(["acme"], merges, datetime(2999, 1, 1, tzinfo=UTC), {})
    assert "No merged merge request" in render_fleet(later, ENGLISH)


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [share(part, 1000) for part in (0, 1, 999, 1000)] == ["0%", "<1%", ">99%", "100%"]
