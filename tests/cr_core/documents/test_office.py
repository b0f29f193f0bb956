import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from cr_core.errors import UsageError


def test_word_headings_merged_cells_and_tracked_changes(read):
    document = docx.Document()
    document.add_heading("退款", 1)
    paragraph = document.add_paragraph("期限为")._p
    for change in (
        "del><w:r><w:delText>三天</w:delText></w:r></w:del>",
        "ins><w:r><w:t>七天</w:t></w:r></w:ins>",
    ):
        paragraph.append(parse_xml("<w:" + change.replace(">", f" {nsdecls('w')}>", 1)))
    table = document.add_table(3, 2)
    for (row, column), text in {(0, 0): "字段", (0, 1): "取值", (1, 1): "a|b", (2, 1): "c"}.items():
        table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0)).text = "state"
    [section] = read("a.docx", document)
    assert section.title == "退款"
    assert (
        section.text == "期限为七天\n| 字段 | 取值 |\n|---|---|\n| state | a\\|b |\n| state | c |"
    )


def test_a_sheet_with_a_title_and_two_tables(read):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Refund"
    for row in (
        ["Request"],
        ["field", "default"],
        ["fee", "N/A"],
        [],
        ["Reply"],
        ["name", "max"],
        ["n", 0],
    ):
        workbook.active.append(row)
    [section] = read("pay.xlsx", workbook)
    assert section.title == "pay > Refund"
    assert section.text == (
        "Request\n| field | default |\n|---|---|\n| fee | N/A |\n\n"
        "Reply\n| name | max |\n|---|---|\n| n | 0 |"
    )


def pdf(*pages):
    """Each page is a content stream. Readers rebuild the missing cross-reference table."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(page)} >>\nstream\n{page}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def text(words, y, size=10, x=50):
    return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET "


def grid(rows, top):
    return "".join(
        f"{50 + 100 * column} {top - 20 * row} 100 20 re S "
        + text(cell, top - 20 * row + 5, x=55 + 100 * column)
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    )


def test_a_pdf_table_is_joined_across_pages_without_the_footer(read):
    header = ["field", "type"]
    first = text("Refunds", 700, 18) + text("All amounts are in cents.", 670)
    first += grid([header, ["fee", "int"]], 200) + text("Page 1", 30)
    second = grid([header, ["reason", "text"]], 700) + text("Page 2", 30)
    [section] = read("a.pdf", pdf(first, second))
    assert section.title == "Refunds"
    assert section.text == (
        "All amounts are in cents.\n| field | type |\n|---|---|\n| fee | int |\n| reason | text |"
    )


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pdf"])
def test_a_file_that_is_not_what_it_is_named_is_refused(read, name):
    with pytest.raises(UsageError, match="is damaged"):
        read(name, "plain text")


def test_details_above_a_table_are_not_its_header(read):
    workbook = openpyxl.Workbook()
    for row in (
        ["接口地址", "/pay/refund"],
        ["字段", "类型", "必填", "说明"],
        ["fee", "int", "是"],
    ):
        workbook.active.append(row)
    [section] = read("a.xlsx", workbook)
    assert section.text.startswith("接口地址 /pay/refund\n| 字段 | 类型 | 必填 | 说明 |\n|---|")
    assert section.keys == ("/pay/refund", "fee")
