import pytest

from cr_job.domain.review import FileResult
from cr_job.render import charts, html
from tests.cr_job.render.reviews import finding, review, saying, typical

HOSTILE = (
    "</style></title></div>\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7*7 }}",
    "javascript:alert(3)",
    'https://127.0.0.1/"onmouseover="alert(4)',
)


@pytest.fixture
def opened(tmp_path):
    from tests.browser import visit

    def open_page(value, **options):
        (tmp_path / "page.html").write_text(html.render(value))
        return visit(tmp_path / "page.html", **options)

    return open_page


def test_the_score_is_as_the_page_explains_it():
    value = review(
        finding(severity="critical"),
        finding(severity="high"),
        finding(severity="high", category="bug", verdict="unsure"),
    )
    scores = {axis.category: axis.score for axis in charts.radar(value)}
    assert (scores["security"], scores["bug"], scores["design"]) == (48, 90, 100)
    assert "40% if critical, 20% high" in html.render(value)


def test_the_heat_map_puts_risk_first():
    states = {"ok": "reviewed", "lock": "skipped", "lost": "failed", "bad": "reviewed"}
    files = [FileResult(path=path, status=status) for path, status in states.items()]
    tiles = charts.heat_map(review(finding(file="bad"), files=files))
    assert [(t.file.path, t.heat) for t in tiles] == [
        ("bad", 3),
        ("lost", 0),
        ("ok", 0),
        ("lock", 0),
    ]


def test_a_partial_review_has_no_perfect_score():
    assert "≤ 100" not in html.render(review())
    assert "≤ 100" in html.render(review(model=None))
    assert "≤ 100" in html.render(review(status="incomplete"))
    assert "<svg" not in html.render(review(files=[FileResult(path="a", status="failed")]))


@pytest.mark.parametrize("language", ["zh", "zh-cn", "中文"])
def test_the_page_speaks_chinese(language):
    page = html.render(typical(language=language))
    assert all(text in page for text in ('lang="zh-Hans"', "各类别评分", "测试提纲", "存疑"))
    assert "Suggested fix" not in page


def test_markup_is_escaped():
    page = html.render(saying(HOSTILE[0]))
    assert "<img" not in page and "<script" not in page and page.count("</style>") == 1


@pytest.mark.stack
@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_code_and_paths_stay_text_even_without_the_policy(opened, text):
    with opened(saying(text), enforce_csp=False) as seen:
        page = seen.page
        assert page.locator("img, script, [onerror], [onmouseover]").count() == 0
        assert page.locator("#f1 .flagged").inner_text() == text
        assert page.locator("#f1 .place").inner_text() == f"{text}:1"
        assert page.locator("h1").inner_text() == text
        links = page.eval_on_selector_all("a[href]", "all => all.map(a => a.protocol)")
        assert set(links) <= {"file:", "https:"}
        assert seen.problems == seen.requests == []


@pytest.mark.stack
def test_the_policy_admits_the_style_and_nothing_else(opened):
    with opened(typical(), width=400) as seen:
        page = seen.page
        assert seen.problems == []
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        page.uncheck("#show-high")
        assert (page.is_visible("#f1"), page.is_visible("#f2")) == (False, True)
        page.evaluate(
            "document.body.append(Object.assign("
            "document.createElement('script'), {text: 'window.ran = true'}))"
        )
        assert page.evaluate("window.ran") is None
