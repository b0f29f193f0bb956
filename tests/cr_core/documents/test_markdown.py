import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr_core.documents.sections import MAX_BYTES
from cr_core.errors import UsageError


def pairs(sections):
    return [(section.title, section.text) for section in sections]


def test_sections_follow_headings_but_not_comments_in_code(read):
    text = (
        "---\r\ntitle: Guide\r\n---\r\n## Contents\r\n- [Shell](#shell)\r\n## Shell\r\n"
        "```sh\r\n# quote\r\nls\r\n```\r\n### Never use eval\r\n## Time\r\nUse UTC.\r\n"
    )
    assert pairs(read("a.md", text)) == [
        ("Guide > Shell", "```sh\n# quote\nls\n```"),
        ("Guide > Shell > Never use eval", "Never use eval"),
        ("Guide > Time", "Use UTC."),
    ]


def test_a_long_table_is_in_parts_that_repeat_the_header_and_say_so(read):
    rows = [f"| field_{number} | 第 {number} 个字段的说明，可以为空 |" for number in range(1, 121)]
    text = "## 下单\nPOST /api/orders\n### 请求参数\n| 字段 | 说明 |\n|-|-|\n" + "\n".join(rows)
    parts = [section for section in read("a.md", text) if "field_" in section.text]
    assert len(parts) > 3
    shown = []
    for part in parts:
        first, last = map(int, re.search(r"rows (\d+)-(\d+) of 120", part.text).groups())
        assert "请求参数\n" in part.text
        assert part.text.endswith(
            "\n".join(["| 字段 | 说明 |", "|---|---|", *rows[first - 1 : last]])
        )
        assert part.keys == ("/api/orders", *(f"field_{n}" for n in range(first, last + 1)))
        shown += rows[first - 1 : last]
    assert shown == rows


def test_a_table_that_fits_is_never_cut(read):
    table = "| a | b |\n|---|---|\n" + "\n".join(f"| key{n} | {'x' * 40} |" for n in range(20))
    sections = read("a.md", f"# T\n{'Some words. ' * 80}\n\n{table}")
    assert [section.text for section in sections][1:] == [table]


def test_cells_survive_bare_pipes_html_and_great_length(read):
    assert "refunded" in read("a.md", "| a | b |\n|-|-|\n| state | `paid|refunded` |")[0].text
    html = "<table>\n<tr><th>a</th><th>b</th></tr>\n<tr><td>fee</td><td>&lt; 5</td></tr></table>"
    assert read("a.md", html)[0].text == "| a | b |\n|---|---|\n| fee | < 5 |"
    parts = read("a.md", f"| name | about |\n|-|-|\n| fee | {'long text. ' * 300} |")
    assert all("name: fee" in part.text for part in parts)
    assert sum(part.text.count("long") for part in parts) == 300


def test_a_key_is_removed_before_the_text_is_cut(read):
    body = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"] * 50)
    key = f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
    assert "MIIEvQ" not in str(read("a.md", f"# Keys\n{key}\n\n```\n{key}\n```"))


def test_plain_text_has_underlined_or_numbered_headings(read):
    text = "Guide\n=====\n\nLocks\n~~~~~\nHold one.\n1. First\n2. Second\n"
    assert pairs(read("a.rst", text)) == [("Guide > Locks", "Hold one.\n1. First\n2. Second")]
    text = "一、退款规则\n退款须在七天内申请。\n1.1 手续费\n手续费不退还。\n二、发票\n按月开具。"
    assert [section.title for section in read("a.txt", text.encode("gbk"))] == [
        "一、退款规则",
        "一、退款规则 > 1.1 手续费",
        "二、发票",
    ]


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("api-style-guide.md", "Use GET /users.", "standard"),
        ("a.md", "# 退款需求规格说明书\n七天内可退。", "requirement"),
        ("adr/0003-queues.md", "We use Kafka.", "architecture"),
        ("支付API.md", "金额单位为分。", "spec"),
        ("orders.md", "# Orders\n`POST /orders` creates one.", "spec"),
        ("rapid.md", "Be kind.", "standard"),
    ],
)
def test_the_kind_is_guessed(read, name, text, kind):
    assert {section.kind for section in read(name, text)} == {kind}


FRAGMENTS = [
    "# T\n",
    "## U\n",
    "\n",
    "\n\n",
    "```\n",
    "| a | b |\n|-|-|\n",
    "| a | ",
    " |\n",
    "1. ",
]
WORDS = ["Ω" * 900, "Ω。" * 300, "Ω " * 70, "Ω"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(FRAGMENTS + WORDS), min_size=1, max_size=25))
def test_every_section_fits_and_no_text_is_lost(read, pieces):
    text = "Start of the document.\n\n" + "".join(pieces)
    sections = read("a.md", text.encode("utf-8-sig"))
    assert all(0 < len(section.text.encode()) <= MAX_BYTES for section in sections)
    assert sum((s.title + s.text).count("Ω") for s in sections) >= text.count("Ω")


@pytest.mark.parametrize(
    "table",
    [
        "| name | value |\n|---|---|\n| `db.password` | `Xk9#mQ2vLp8z` |",
        "| 配置项 | 值 |\n|---|---|\n| 数据库密码： | Xk9#mQ2vLp8z |",
        "| env | user | Password |\n|---|---|---|\n| prod | root | Xk9#mQ2vLp8z |",
        "| password | Xk9#mQ2vLp8z |\n|---|---|\n| user | root |",
    ],
)
def test_a_secret_that_only_another_cell_names_is_removed(read, table):
    [section] = read("hosts.md", table)
    assert "[REDACTED]" in section.text
    assert "mQ2vLp8z" not in repr(section)


def test_the_types_of_secret_fields_stay(read):
    kinds = ("string", "varchar", "varchar(64)", "String(32)", "body", "query", "是", "登录密码")
    rows = [f"| {name} | {kind} |" for name in ("password", "access_token") for kind in kinds]
    table = "\n".join(["| field | type |", "|---|---|", *rows])
    assert [section.text for section in read("fields.md", table)] == [table]


@pytest.mark.parametrize("name", [".env", "credentials", "id_rsa"])
def test_a_file_of_secrets_is_no_document(read, name):
    with pytest.raises(UsageError, match="file of secrets"):
        read(name, "PIN=horse")
