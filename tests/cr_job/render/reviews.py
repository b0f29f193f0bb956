"""Reviews to render."""

from cr_core.git.diff import parse_hunks
from cr_core.hashing import digest
from cr_job.domain.diff_position import lines_at, place
from cr_job.domain.review import (
    FileResult,
    Finding,
    Review,
    Snippet,
    Source,
    Step,
    Suppressed,
)

SOURCE = '''\
def refund(order_id, amount):
    """Return money to the customer."""
    order = db.query(f"SELECT * FROM orders WHERE id = {order_id}")
    if amount > order.total:
        raise ValueError("too much")
    order.balance -= amount
    gateway.refund(order.card, amount)
    return order
'''


def finding(line=3, end_line=None, *, source=SOURCE, file="shop/refunds.py", **fields):
    """A finding on these lines of a newly added file, placed as the pipeline places it."""
    rows = source.removesuffix("\n").split("\n")
    ending = "" if source.endswith("\n") else "\\ No newline at end of file\n"
    diff = parse_hunks(f"@@ -0,0 +1,{len(rows)} @@\n" + "".join(f"+{r}\n" for r in rows) + ending)
    placed = place(diff, lines_at(diff, "new", line, end_line or line)) | {"file": file}
    usual = {
        "severity": "high",
        "category": "security",
        "detector": "model",
        "message": "`order_id` comes from the request and is put into the SQL text.",
        "fingerprint": digest(file, placed["quote"]),
    }
    return Finding(**usual | placed | fields)


def review(*findings, **fields):
    paths = dict.fromkeys([one.file for one in findings] or ["shop/refunds.py"])
    usual = {
        "review_id": "5f0c1d2e3a4b6978",
        "timestamp": "2026-03-02T09:30:00+00:00",
        "input_diff_hash": "0a1b2c3d4e5f6071",
        "model": "coder-32b",
        "status": "complete",
        "project": "shop/backend",
        "title": "Allow partial refunds",
        "files": [FileResult(path=path, status="reviewed", added=8) for path in paths],
        "findings": list(findings),
    }
    return Review(**usual | fields)


def typical(**fields):
    """One of everything."""
    query = '    order = db.query("SELECT * FROM orders WHERE id = %s", order_id)'
    caller = "def post(request):\n    return refund(request.args['id'], request.json['amount'])"
    thread = Source(
        kind="thread", title="!412", url="https://gitlab.example/shop/-/merge_requests/412"
    )
    findings = [
        finding(
            suggestion=query,
            sources=[thread],
            trace=[Snippet(label="caller", file="shop/views.py", line=40, code=caller)],
            verification="The only caller passes the query string unchecked.",
        ),
        finding(
            6,
            severity="medium",
            category="concurrency",
            verdict="unsure",
            confidence=0.75,
            message="Two refunds at once both read the old balance.",
            verification="The caller may hold a row lock.",
            test_outline="Refund one order from two threads.",
        ),
        finding(
            4,
            5,
            severity="low",
            category="business",
            scope="follow-up",
            message="Earlier refunds do not count towards the limit.",
        ),
    ]
    usual = {
        "files": [
            FileResult(path="shop/refunds.py", status="reviewed", added=8, removed=2),
            FileResult(path="shop/views.py", status="reviewed", added=3),
            FileResult(path="poetry.lock", status="skipped", reason="lock file", added=90),
        ],
        "steps": [
            Step(name="find", status="success", seconds=4.2),
            Step(name="knowledge", status="degraded", cause="the snapshot is 9 days old"),
        ],
        "suppressed": [Suppressed.of(finding(7, message="No timeout."), "dismissed in !377")],
    }
    return review(*findings, **usual | fields)


def saying(text):
    """A review in which every field that comes from outside holds `text`."""
    one = finding(
        1,
        source=text + "\n",
        file=text,
        message=text,
        suggestion=text + "x",
        rule_id=text,
        verdict="unsure",
        verification=text,
        sources=[Source(kind=text, title=text, url=text)],
        trace=[Snippet(label=text, file=text, line=1, code=text)],
        models=[text],
        thread_url=text,
        fingerprint=text,
    )
    return review(
        one,
        one.model_copy(update={"suggestion": None}),
        **dict.fromkeys(("title", "project", "url", "model", "head_sha", "review_id"), text),
        files=[
            FileResult(path=text, status="reviewed"),
            FileResult(path=text + "2", status="failed", reason=text),
        ],
        steps=[Step(name=text, status="degraded", cause=text)],
        suppressed=[Suppressed.of(one, text)],
        fixed=[one],
        notices=[text],
    )
