"""Finds English in what a reader of Chinese is shown."""

import html
import json
import re

from cr_job.render import chat, codequality, console, patch, sarif, terminal
from cr_job.render import html as page

# Names that Chinese engineers write as they are, and the stand-ins' own names.
NAMES = """
    cr-job kb-builder GitLab Git git LFS API AI MR JSON YAML UTC HTTP Token Webhook Notebook SQL
    diff Maintainer Reporter Developer OpenAI Milvus exclude fast default
    cr-ignore added-secret py-assert-tuple reviewer
"""
_NOT_PROSE = re.compile(
    r"(`{3,}).*?\1|<(style|code|head)\b.*?</\2>|<div class=\"code\">.*?</div></div>|<!--.*?-->"
    r"|`[^`\n]*`|<[^<>]*>|https?://[!-~]+",
    re.DOTALL,
)
_TOKEN = re.compile(r"[A-Za-z0-9_./@:=-]+")
_IS_A_NAME = re.compile(r"[_./@=\d]|^--|^[A-Z]+$|^[a-f]{8,}$")  # a path, variable, flag or id
_CODE_ROW = re.compile(r"^ *\d+ [|>+-](?: .*)?$", re.MULTILINE)


def english_in(text: str, quoted=()) -> list[str]:
    """`quoted` are the words of a server or a library, and names that the test chose."""
    text = html.unescape(_NOT_PROSE.sub(" ", text))
    text = re.sub("[\\\\\u200b\u2060]", "", text)  # what keeps a note's text inert
    for words in quoted:
        text = re.sub(words, " ", text)
    tokens = (token.rstrip(".:").lstrip(":") for token in _TOKEN.findall(text))
    words = (token for token in tokens if len(token) > 1 and not _IS_A_NAME.search(token))
    return [word for word in words if word.strip("-") and word not in NAMES.split()]


def renderings(review) -> dict[str, str]:
    """The prose of each output."""
    notes = re.findall(r'"message": \{\s*"text": (".*")', sarif.render(review))
    return {
        "terminal": _CODE_ROW.sub("", console.plain(terminal.rows(review))),
        "html": page.render(review),
        "sarif": "\n".join(map(json.loads, notes)),
        "codequality": "\n".join(e["description"] for e in json.loads(codequality.render(review))),
        "patch": "\n".join(re.findall("^#.*", patch.render(review), re.MULTILINE)),
        "chat": chat._text(review.model_copy(update={"project": ""})),
    }


def assert_chinese(review=None, mr=None, shows=(), quoted=()) -> None:
    """`shows` proves that the path was taken: each is in the page or in a note."""
    texts = renderings(review) if review else {}
    if mr:
        own = [n for n in mr.notes if n.author == mr.project.server.bot and not n.system]
        texts |= {f"note {note.id}": note.body for note in own}
    leaks = {name: words for name, text in texts.items() if (words := english_in(text, quoted))}
    assert not leaks, leaks
    unseen = [phrase for phrase in shows if phrase not in "\n".join(texts.values())]
    assert not unseen, f"{unseen} not in {texts.get('terminal') or texts}"
