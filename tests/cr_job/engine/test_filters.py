import pytest

from cr_job.domain.review import Finding, Source
from cr_job.engine.filters import reason_to_ignore
from cr_job.team.config import Config


def screened(code, path="a.py", config=None, **fields):
    fields = {"severity": "high", "category": "bug", "detector": "model"} | fields
    finding = Finding(file=path, line=2, end_line=2, quote=f"    {code}", **fields)
    return reason_to_ignore(finding, config or Config())


@pytest.mark.parametrize("fields", [{"severity": "critical"}, {"detector": "rule"}])
def test_critical_and_rule_findings_stand(fields):
    config = Config(safe_calls=["db.use"])
    assert screened("db.use(items)", message="SQL injection.", config=config)
    assert screened("db.use(items)", message="SQL injection.", config=config, **fields) is None


@pytest.mark.parametrize(
    ("body", "message", "is_held"),
    [
        ("db.use(items)", "SQL injection.", True),
        ("rows = db.use('a' + items)", "`db.use` 存在注入风险。", True),
        ("cache.use(items)", "SQL injection.", False),
        ("run(db.use(items) + user)", "`user` does not go through `db.use`.", False),
        ("x = db.use(items) / user", "Division by zero when the use count is 0.", False),
    ],
)
def test_safe_calls(body, message, is_held):
    config = Config(safe_calls=["app.db.use()"])
    assert bool(screened(body, message=message, config=config)) == is_held


@pytest.mark.parametrize(
    ("path", "fields", "is_held"),
    [
        ("tests/test_a.py", {}, True),
        ("site/wsgi.py", {"category": "convention"}, True),
        ("tests/test_a.py", {"severity": "high"}, False),
        ("tests/test_a.py", {"category": "bug"}, False),
        ("tests/test_a.py", {"category": "convention"}, False),
        ("tests/test_a.py", {"sources": [Source(kind="lesson", title="Keep tests fast")]}, False),
        ("src/com/example/a.py", {}, False),
        ("src/contest/latest.py", {}, False),
    ],
)
def test_minor_remarks_on_tests_and_boilerplate(path, fields, is_held):
    fields = {"severity": "medium", "category": "performance"} | fields
    assert bool(screened("items.use()", path=path, message="Slow.", **fields)) == is_held
