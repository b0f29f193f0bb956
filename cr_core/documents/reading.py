"""From a file to its sections."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from cr_core.documents.blocks import Block
from cr_core.documents.kinds import guess_kind
from cr_core.documents.markdown import markdown_blocks, text_blocks
from cr_core.documents.openapi import openapi_blocks
from cr_core.documents.sections import Section, chapters, sections
from cr_core.errors import UsageError
from cr_core.files.io import read_text
from cr_core.knowledge.entry import DocumentKind
from cr_core.secrets.files import holds_secrets

OPENAPI_SUFFIXES = (".yaml", ".yml", ".json")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_TEXT_SUFFIXES = (".txt", ".rst")
SUFFIXES = (*_MARKDOWN_SUFFIXES, *_TEXT_SUFFIXES, *OPENAPI_SUFFIXES, ".docx", ".xlsx", ".pdf")
MAX_TEXT_FILE_BYTES = 50_000_000


def read_sections(path: Path, kind: DocumentKind | None = None) -> list[Section]:
    """Without secrets. Raises UsageError for a file that cannot be read as a document."""
    parts = [(chapter, chapter.parts()) for chapter in chapters(_blocks(path))]
    if kind is None and path.suffix.lower() in OPENAPI_SUFFIXES:
        kind = "spec"
    elif kind is None:
        titles = [" ".join(heading.text for heading in chapter.headings) for chapter, _ in parts]
        texts = [
            "\n".join([title, *own]) for title, (_, own) in zip(titles, parts, strict=True) if own
        ]
        kind = guess_kind(path, "".join(titles[:2]), texts)
    return [part for chapter, own in parts for part in sections(chapter, own, path.stem, kind)]


def _blocks(path: Path) -> Iterable[Block]:
    if holds_secrets(path.as_posix()):
        raise UsageError(f"{path} is named like a file of secrets; rename it if it is a document")
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from cr_core.documents.sheets import sheet_blocks

        return sheet_blocks(path)
    if suffix == ".docx":
        _require("docx", path)
        from cr_core.documents.word import word_blocks

        return word_blocks(path)
    if suffix == ".pdf":
        _require("pdfplumber", path)
        from cr_core.documents.pdf import pdf_blocks

        return pdf_blocks(path)
    if suffix and suffix not in SUFFIXES:
        raise UsageError(f"{path}: cannot read this format; save it as {', '.join(SUFFIXES)}")
    if path.is_file() and path.stat().st_size > MAX_TEXT_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB; split it")
    if suffix in OPENAPI_SUFFIXES:
        return openapi_blocks(path)
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    return markdown_blocks(text) if suffix in _MARKDOWN_SUFFIXES else text_blocks(text)


def _require(module: str, path: Path) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{path}: this format needs an extra: pip install 'cr-job[documents]'")
