"""The directives about code in a standard or a contributors' guide, in English or Chinese."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

from cr_core.text.languages import LANGUAGE_NAMED, LANGUAGES

MAX_DIRECTIVE_CHARS = 600
_DIRECTIVE = re.compile(
    r"\b(?:must|shall|should|never|always|avoid|prefer|do not|don't|required?)\b"
    r"|(?:^\W*|[.:;,!]\W* |please )use\b"  # as an order, unlike in "you can use"
    r"|必须|禁止|严禁|不得|不要|不允许|不能|不可|不应|应该|应当"
    r"|避免|优先|使用|一律|统一|务必|须|强制|推荐",
    re.IGNORECASE,
)
_FIRM = re.compile(r"\b(?:never|must (?:not|be an?))\b|禁止|严禁|不得|必须", re.IGNORECASE)
_PROCESS = re.compile(
    r"\b(?:commit messages?|pull requests?|merge requests?|[MP]Rs?|(?:an|the|existing) issues?|CLA"
    r"|fork (?:it|the)|conduct|(?:bug|security) reports?|contribut(?:ors?|ions?)|IDEs?|VS Code)\b"
    r"|提交信息",
    re.IGNORECASE,
)
# In a sentence these prove nothing: "always release the lock", "never build commands from input".
_PROCESS_HEADING = re.compile(
    r"\b(?:(?<!security )issues?|install\w*|licen[cs]\w+|releases?|running|set ?up|git"
    r"|(?:use of|using) (?:AI|LLMs?)|commands|submitting|debugging|building|getting started)\b"
    r"|安装|许可证|发布流程",
    re.IGNORECASE,
)
# Under such a heading, every item of a list is a directive, however it is worded.
_RULES_HEADING = re.compile(
    r"\b(?:style|conventions?|standards?|rules|checklist)\b|规范|规约|约定|标准|清单|规则",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Za-z][A-Za-z+#]*")
_SUFFIX_OR_NUMBERING = re.compile(r"\.\w+$|^C[.)、]|(?:Appendix|Part|Section|附录) ?C\b")
_NUMBERED = re.compile(
    r"\n(?=\s*(?:\d+[.、)）]|[(（]\d+[)）]|[【•·]))"
)  # as Word and PDF give lists


class Directive(NamedTuple):
    text: str
    languages: tuple[str, ...]


def directives(markdown: str, names: Sequence[str] = ()) -> list[Directive]:
    """`names` are the file's name, then the headings above this text, outermost first."""
    found = []
    for headings, text, is_item in _blocks(markdown):
        above = [*names, *headings]
        titles = [*names[1:], *headings]
        is_firm = bool(_FIRM.search(text))
        is_under_process = not is_firm and any(map(is_about_process, titles[1:] or titles))
        is_process = is_under_process or _PROCESS.search(text)
        is_listed = is_item and any(_RULES_HEADING.search(name) for name in above[-2:])
        # Of code or a list. "Never:" says nothing, unlike "Money must be a Decimal, like this:".
        is_lead_in = text.rstrip("* ").endswith((":", "：")) and not (is_firm and len(text) > 12)
        is_directive = (is_listed or _DIRECTIVE.search(text)) and not is_lead_in
        if is_directive and not is_process:
            languages = next(filter(None, map(languages_in, reversed(above))), ())
            found.append(Directive(text[:MAX_DIRECTIVE_CHARS], languages))
    return found


def is_about_process(text: str) -> bool:
    return bool(_PROCESS.search(text) or _PROCESS_HEADING.search(text))


def languages_in(title: str) -> tuple[str, ...]:
    """The programming languages that a title or a file's name speaks of."""
    words = _NAME.findall(_SUFFIX_OR_NUMBERING.sub("", title))
    # "go" and "c" are everyday words too, so in a sentence they count only as capitals.
    is_sentence = " " in title.strip()
    named = (word.lower() for word in words if word[0].isupper() or word[2:] or not is_sentence)
    languages = (LANGUAGE_NAMED[word] for word in named if word in LANGUAGE_NAMED and word != "h")
    return tuple(dict.fromkeys(name for name in languages if _is_code(name)))


def languages_of_file(path: str) -> tuple[str, ...]:
    """The languages in a file's name, else in its nearest folder's."""
    return next(filter(None, map(languages_in, reversed(path.split("/")[-2:]))), ())


def languages_of_comment(language: str, path: str) -> tuple[str, ...]:
    """Of a curated comment: those in its `language` field, else its file's."""
    named = (LANGUAGE_NAMED.get(word) for word in re.findall(r"[a-z+#]+", language))
    return tuple(filter(None, named)) if language else languages_of_file(path)


def _is_code(language: str) -> bool:
    return LANGUAGES[language].family not in ("markdown", "yaml")


def _blocks(markdown: str) -> Iterator[tuple[list[str], str, bool]]:
    """Each paragraph, list item and table row, with its headings and whether it is listed."""
    headings: dict[str, str] = {}
    cells: list[str] = []
    lead_in, depth = "", 0
    tokens = MarkdownIt().enable("table").parse(markdown)
    for before, token in zip([None, *tokens], tokens, strict=False):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.type == "tr_close" and cells:
            yield list(headings.values()), " | ".join(cells), True
            cells = []
        if token.type != "inline" or before is None:
            continue
        if before.type == "heading_open":
            headings = {tag: text for tag, text in headings.items() if tag < before.tag}
            headings[before.tag], lead_in = token.content, ""
        elif before.type == "td_open":
            cells.append(token.content)
        elif before.type == "paragraph_open":
            parts = _NUMBERED.split(token.content)
            for text in (" ".join(part.split()) for part in parts):
                is_item = depth > 0 or len(parts) > 1 or bool(_NUMBERED.match(f"\n{text}"))
                yield (
                    list(headings.values()),
                    f"{lead_in} {text}".strip() if depth else text,
                    is_item,
                )
            if not depth:  # such as "Never:" above a list
                lead_in = text if text.rstrip("* ").endswith((":", "：")) and len(text) < 80 else ""
