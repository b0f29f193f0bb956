import pytest

from cr_job.text.path_kinds import is_test
from cr_job.text.php import without_markup
from tests.cr_job.rules.changes import default_pack, findings_of

PAGE = """<!-- It's 订单: eval($_POST["c"]); -->
<?php if ($open): // shown ?>
  <p>It's <?= $_GET['name'] ?></p>
<?php endif; $end = '?>'; /* ?> */
eval($_POST["c"]);
?>
<script>show('no order ' + $id)</script>
"""


@pytest.mark.parametrize("saved", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")])
def test_only_the_code_of_a_php_page_is_judged(repo, saved):
    findings = findings_of(default_pack(), repo, {"page.php": saved})
    assert [(f.rule_id, f.line) for f in findings] == [
        ("php-request-echoed", 3),
        ("php-request-executed", 5),
    ]


@pytest.mark.parametrize(
    ("page", "code"),
    [
        ('\ufeff<?xml version="1.0"?>\n<a><?php f() ?></a>', "\ufeff; f() ;"),
        ("<?if($a):?>it's<?endif?>", "if($a):; endif;"),
        ("<?php `it's`; ?><p>", "`it's`; ;"),
        ("<?php <<<X\r\nit's ?>\r\nX; ?><p>", "<<<X it's ?> X; ;"),
        ("<?php <<<\t结束\n?>\n结束; ?>订单", "<<< 结束 ?> 结束; ;"),
    ],
)
def test_markup_is_told_from_code_and_no_character_moves(page, code):
    assert " ".join(without_markup(page).split()) == code
    assert len(without_markup(page)) == len(page)


@pytest.mark.parametrize(
    ("attribute", "lines"),
    [
        ("#[cfg(test)]", [5]),
        ('#[cfg(all(test, feature = "db"))]', [5]),
        ('#[cfg(all(feature = "db", test))]', [5]),
        ("#[tokio::test]", [5]),
        ("#[test_case(1)]", [5]),
        ("#[cfg(all(unix, not(test)))]", [4, 5]),
        ("#[cfg(not(test))]", [4, 5]),
        ("#[cfg(any(test, unix))]", [4, 5]),
    ],
)
def test_rules_about_production_code_skip_rusts_inline_tests(repo, attribute, lines):
    fault = "fn f() { self.name = self.name; }"
    code = f"{attribute}\n// why\n#[allow(unused)]\n{fault}\n{fault}\n"
    assert [f.line for f in findings_of(default_pack(), repo, {"src/lib.rs": code})] == lines


@pytest.mark.parametrize(
    "path",
    [
        "src/Shop.Tests/Orders.cs",
        "Shop.UnitTests/Orders.cs",
        "Shop.Tests.Common/Orders.cs",
        "Shop.AcceptanceTests/Orders.cs",
        "src/Bundle/Tests/Orders.php",
        "app/LoginCest.php",
        "app/src/androidTest/java/Orders.kt",
        "shared/src/commonTest/kotlin/Orders.kt",
        "src/orders/tests.rs",
        "benches/orders.rs",
    ],
)
def test_each_languages_tests_are_known(path):
    assert is_test(path)


@pytest.mark.parametrize(
    "path",
    ["Clinic/LabTests/Order.cs", "Shop.ABTest/Split.cs", "src/abTest/split.ts", "src/contests.rs"],
)
def test_a_product_that_is_named_like_a_test_is_none(path):
    assert not is_test(path)
