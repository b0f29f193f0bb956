"""Text from a merge request, the knowledge base or a model, made safe to post.

It must not run a /command, mention anyone, load an image, link anywhere, or pass for a marker.
"""

import re
from urllib.parse import quote

from cr_core.secrets import redact
from cr_core.text.control_characters import printable
from cr_core.text.languages import LANGUAGE_NAMED
from cr_job.text.markdown import code_span, fenced, one_line
from cr_job.text.sentences import whole_sentences

_LONGEST_SENTENCE = 800
_ZERO_WIDTH_SPACE = "\u200b"
_CODE = re.compile(
    r"```\w*\s(?P<block>.+?)```|(?<!`)(?P<ticks>`{1,3})(?P<span>[^`].*?)(?P=ticks)(?!`)"
)
_ADDRESS = re.compile(
    r"(?:[A-Za-z][A-Za-z0-9+.-]{1,20}://|(?<![A-Za-z0-9])www\.)[!#-&*-;=?-_a-z~]*"
)
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[/#+=:-]|(?<=^\d)[.)]"
)
# What a forge would turn into a mention, an e-mail link or a reference to other work.
_REFERENCE = re.compile(r"@|<(?=!)|[#!%&$^](?=\d)|:(?=[\w+-]+:)")
_BLOCK = re.compile(r"(?ms)^[ \t]*```+(\w{0,20})[^\n`]*\n(.*?)(?:^[ \t]*```+[ \t]*$|\Z)")
_TRACKED_PAGE = re.compile(r"/(?:merge_requests|issues|work_items|epics|commit)/\w")


def prose(text: str, limit: int = 2000) -> str:
    """One paragraph that shows `text` as it is, with its code spans."""
    text = shortened(text, limit)
    parts: list[str] = []
    position = 0
    for match in _CODE.finditer(text):
        parts += _plain(text[position : match.start()]), code(match["block"] or match["span"])
        position = match.end()
    parts.append(_plain(text[position:]))
    return "".join(parts).strip()


def sentences(text: str, chars: int) -> str:
    """As `prose`, with the whole sentences that fit `chars`."""
    return prose(whole_sentences(shortened(text, 2000), chars), _LONGEST_SENTENCE)


def cell(markdown: str) -> str:
    """For a table, where a bar ends the cell even inside a code span."""
    return re.sub(r"\\?\|", "¦", markdown)


def block(text: str, language: str = "") -> str:
    """Older GitLabs run a quick action even inside some fences."""
    rows = _without_marker(printable(redact(text)))
    return fenced(re.sub(r"(?m)^(?=/[A-Za-z])", " ", rows), language)


def paragraphs(text: str, limit: int) -> str:
    """Each line as `prose`, and fenced code as a block that offers no suggestion."""
    text = printable(redact(text))
    text = text if len(text) <= limit else text[:limit] + "…"
    parts: list[str] = []
    position = 0
    for fence in _BLOCK.finditer(text):
        parts += (prose(row, limit) for row in text[position : fence.start()].split("\n"))
        language = fence[1] if fence[1].lower() in LANGUAGE_NAMED else ""
        parts.append(block(fence[2].rstrip(), language))
        position = fence.end()
    parts += (prose(row, limit) for row in text[position:].split("\n"))
    return "\n\n".join(filter(None, parts))


def code(text: str, limit: int = 2000) -> str:
    return code_span(_without_marker(shortened(text, limit)))


def link(title: str, url: str | None) -> str:
    """`url` comes from the forge or from the team's knowledge base, never from the model."""
    if not url or not re.match(r"https?://", url) or redact(url) != url or len(url) > 2000:
        return prose(title, 200)
    return f"[{prose(title, 200) or 'link'}]({quote(url, safe=':/?#&=%+,;')})"


def citation(title: str, url: str | None) -> str:
    """A link that leaves no "mentioned in" note on the merge request or issue that it leads to.

    GitLab takes a link for a reference only if its whole address fits a pattern. A query that ends
    in `?` or `&` does not fit, and opens the same page.
    """
    if url and _TRACKED_PAGE.search(url):
        page, hash_sign, anchor = url.partition("#")
        url = f"{page}{'&' if '?' in page else '?'}{hash_sign}{anchor}"
    return link(title, url)


def shortened(text: str, limit: int) -> str:
    """On one line. Secrets are blanked first, since the cut could leave half of one."""
    text = printable(one_line(redact(text)))
    return text if len(text) <= limit else text[:limit] + "…"


def _without_marker(code: str) -> str:
    return code.replace("<!--", f"<{_ZERO_WIDTH_SPACE}!--")


def _plain(text: str) -> str:
    """Never starts or ends with a code span: two that touch would merge their backticks."""
    parts: list[str] = []
    position = 0
    for address in _ADDRESS.finditer(text):
        parts += _escaped(text[position : address.start()]) or " ", code(address[0])
        position = address.end()
    return "".join(parts) + (_escaped(text[position:]) or " ")


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _REFERENCE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text))
