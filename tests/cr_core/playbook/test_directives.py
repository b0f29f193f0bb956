import pytest

from cr_core.playbook.directives import directives, languages_in

GUIDE = """# Contributing

Always sign the CLA. This project is a web shop.

Always release the lock.

To debug it, you can use pdb.

## Style

- Constants in capitals
- Never log a card number.

```sh
# you must run this
```

## Go

Never:

- panic in a library

| Do | Why |
|---|---|
| Always wrap errors | So that callers can tell them apart |

## Building

- `make`
"""


def test_directives_about_code_are_found_with_their_language():
    assert [tuple(one) for one in directives(GUIDE, ["CONTRIBUTING.md"])] == [
        ("Always release the lock.", ()),
        ("Constants in capitals", ()),
        ("Never log a card number.", ()),
        ("Never: panic in a library", ("go",)),
        ("Always wrap errors | So that callers can tell them apart", ("go",)),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# Instructions for AI agents\n\n- Prefer small functions.",
        "## Security issues\n\nAvoid logging tokens.",
        "## Building SQL queries\n\nNever join strings.",
        "Never call fork() after starting threads.",
        "Money must be a Decimal, like this:\n\n    Decimal(text)",
    ],
)
def test_a_directive_is_not_taken_for_process_by_one_word(text):
    assert len(directives(text, ["AGENTS.md"])) == 1


def test_numbered_lines_of_a_word_document_are_one_each():
    text = "1、类名采用大驼峰\n2、禁止捕获异常后不处理\n（3）日志打印带上请求编号"
    assert len(directives(text, ["编码规范.docx"])) == 3


@pytest.mark.parametrize(
    ("title", "languages"),
    [
        ("Java开发规范.docx", ("java",)),
        ("go-style.md", ("go",)),
        ("C/C++ 编码规范", ("c", "cpp")),
        ("JavaScript style", ("javascript",)),
        ("Where tests go", ()),
        ("Writing Markdown", ()),
        ("C. Naming", ()),
        ("Appendix C", ()),
    ],
)
def test_a_title_names_its_languages(title, languages):
    assert languages_in(title) == languages
