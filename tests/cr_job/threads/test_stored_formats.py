"""Ledgers, threads and reports of format version 1 open whole."""

import json
from pathlib import Path

from cr_job.render import json as json_report
from cr_job.threads.ledger import read_ledger
from tests.cr_job.threads.conftest import FILLER

STORED = Path(__file__).parents[2] / "stored" / "1"


def is_within(old, new) -> bool:
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_a_report_keeps_every_value():
    review = json_report.read_report(STORED / "report.json")
    written = json.loads((STORED / "report.json").read_text())
    assert is_within(written, json.loads(json_report.render(review)))
    assert review.exit_code == 1 and review.findings[0].must_fix


def test_a_ledger_keeps_its_findings_and_its_thread(project, gitlab, model, job):
    summary = (STORED / "summary.md").read_text()
    verdicts = [one.finding.verdict for one in read_ledger(summary).memory.findings]
    assert verdicts == ["confirmed", "refuted", "unverified"]

    added = "share = amount / count\nrate = fee / total\nlog(card)\n"
    mr = project.open_mr({"pay.py": FILLER + added})
    thread = mr.comment(gitlab.bot, (STORED / "thread.md").read_text(), "pay.py", 31)
    mr.start_thread(gitlab.bot, summary, individual=True)
    model.judge("total may", "refuted")
    review = job(mr)  # the model finds nothing anew
    assert [finding.line for finding in review.findings] == [31, 33]
    assert review.findings[0].thread_url.endswith(str(thread.first.id)) and not thread.resolved
    assert (len(mr.threads), len(mr.comments)) == (2, 1)
