import csv
import io
import json
import time

import openpyxl
import pytest
import yaml

from cr_core.errors import UsageError
from cr_core.settings import Settings
from kb_builder.seeding.comments import read_seeds

ROWS = [
    ["金额不能用浮点数，请使用 BigDecimal。", "double total = price * count;", "高"],
    ['Set a timeout, or "get" hangs; always.', "r = get(url, stream=True)\nr.close()", "Minor"],
]
EXPECTED = [(ROWS[0][0], ROWS[0][1], "high"), (ROWS[1][0], ROWS[1][1], "low")]
HEADER = ["comment", "code", "severity"]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def separated(rows, **options):
    stream = io.StringIO()
    csv.writer(stream, **options).writerows(rows)
    return stream.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content=None, overrides=False, project="local"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_seeds([tmp_path / name], Settings(), "local", overrides)[project]

    return read


def values(entries):
    return [(entry.text, entry.code, entry.severity) for entry in entries]


FILES = {
    "plain.yml": yaml.safe_dump(RECORDS),
    "wrapped.yaml": yaml.safe_dump({"seeds": RECORDS}),
    "plain.json": json.dumps(RECORDS, indent="\t"),
    "blank-lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS),
    "bom.CSV": separated([HEADER, *ROWS]).encode("utf-8-sig"),
    "gbk.csv": separated([["评审意见", "问题代码", "严重程度"], *ROWS]).encode("gbk"),
    "unicode.txt": separated([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + separated([HEADER, *ROWS], delimiter=";"),
    "title.csv": separated([["Comments"], [], HEADER, ROWS[0], ["", "", ""], HEADER, ROWS[1]]),
    "labels.tsv": separated(
        [["Review Comment *", "代码 (Code)", "级别"], *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL
    ),
    "extra.csv": separated(
        [["序号", "description", *HEADER], [1, "a", *ROWS[0]], [2, "b", *ROWS[1]], [3]]
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_seeds(read, name):
    assert values(read(name, FILES[name])) == EXPECTED


def test_a_workbook_with_a_legend_and_two_numbered_sheets(read, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["列名", "说明"])
    workbook.active.append(["评审意见", "写清楚后果"])
    for title, row in zip(("Java", "Python"), ROWS, strict=True):
        sheet = workbook.create_sheet(title)
        for cells in (["2025 年评审意见汇总"], [], [None, "编号", *HEADER], [None, 1.0, *row]):
            sheet.append(cells)
        sheet.merge_cells("A1:E1")
        sheet["E1048576"].number_format = "@"
    hidden = workbook.create_sheet("Old")
    hidden.sheet_state = "hidden"
    hidden.append(HEADER)
    hidden.append(["Withdrawn", "x", "low"])
    workbook.save(tmp_path / "team.xlsx")
    assert values(read("team.xlsx")) == EXPECTED


def test_a_sheet_formatted_down_to_its_last_cell_is_read_quickly(read, tmp_path):
    workbook = openpyxl.Workbook()
    for cells in (HEADER, *ROWS):
        workbook.active.append(cells)
    workbook.active["XFD1048576"].number_format = "@"
    workbook.save(tmp_path / "team.xlsx")
    started = time.process_time()
    assert values(read("team.xlsx")) == EXPECTED
    assert time.process_time() - started < 2


def test_a_merged_cell_counts_for_each_of_its_rows(read, tmp_path):
    workbook = openpyxl.Workbook()
    for cells in (HEADER[:2], ["No eval", "eval(a)"], [None, "exec(a)_x000D_\nrun()"]):
        workbook.active.append(cells)
    workbook.active.merge_cells("A2:A3")
    workbook.save(tmp_path / "team.xlsx")
    assert values(read("team.xlsx")) == [
        ("No eval", "eval(a)", ""),
        ("No eval", "exec(a)\nrun()", ""),
    ]


def test_yaml_values_stay_as_typed(read):
    text = "- {id: 1.10, comment: No, code: 0755}\n- {id: 1.1, comment: a, code: 2024-02-30}"
    assert values(read("a.yml", text)) == [("No", "0755", ""), ("a", "2024-02-30", "")]


def test_pasted_code_loses_its_fence_and_indentation(read):
    row = {"comment": "c", "code": "```py\n  if a:\n    b()\n```"}
    assert read("a.json", json.dumps([row]))[0].code == "if a:\n  b()"


FAULTS = {
    "empty-comment.csv": ("comment,code\na,b\n\n,c\n", "row 4: `comment` is missing"),
    "no-header.csv": ("foo,bar\na,b\n", "no header row"),
    "bare-comma.csv": ("comment,code\nuse a, not b,x\n", "row 2: it has more cells"),
    "open-quote.csv": ('comment,code\na,b\n"c,d\ne,f\n', "row 3: its quotes do not pair"),
    "two-columns.csv": ("comment,Comment\na,b\n", "two `comment` columns"),
    "severity.csv": ("comment,severity\na,3\n", "row 2: unknown severity `3`"),
    "formula.csv": ("comment,code\na,#NAME?\n", "row 2: `code` is #NAME?"),
    "same-id.csv": ("id,comment\n7,a\n7,b\n", "row 3: repeats"),
    "project.csv": ("project,comment\nShop front,a\n", "row 2: project `Shop front`"),
    "lost-dash.yml": (
        "- comment: a\n  code: b\n  comment: c\n",
        "(line 1): `comment` is given twice",
    ),
    "braces.yml": (
        "- comment: a\n- comment: b\n  code: {c}\n",
        "row 2 (line 2): `code` must be text",
    ),
    "strings.yml": ("- just words\n", "row 1: expected `comment`"),
    "broken.jsonl": ('{"comment": "a"}\n{"comment": \n', "line 2 is not valid JSON"),
    "long.jsonl": (json.dumps({"comment": "a", "code": "x" * 5000}), "line 1: its code is over"),
    "empty.yml": ("\n", "is empty"),
    "text.xlsx": ("comment,code", "not really .xlsx"),
    "old.xls": ("x", "cannot read this format"),
    "absent.csv": (None, "No such file"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_its_file_row_and_cause(read, name):
    content, cause = FAULTS[name]
    with pytest.raises(UsageError) as error:
        read(name, content)
    assert name in str(error.value)
    assert cause in str(error.value)


def test_a_row_goes_to_its_own_project_unless_overridden(read):
    text = "project,comment\nshop/api,a\n,b\n"
    assert [entry.text for entry in read("a.csv", text, project="shop/api")] == ["a"]
    assert [entry.text for entry in read("a.csv", text)] == ["b"]
    assert [entry.text for entry in read("a.csv", text, overrides=True)] == ["a", "b"]
