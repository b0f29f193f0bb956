"""The model's answers about what a change does. Any part of one may be empty."""

import re
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, create_model

from cr_core.secrets import redact
from cr_job.text.markdown import one_line
from cr_job.text.sentences import whole_sentences

MOST_FILES = 20  # in one question, so that its answer fits
MOST_REQUESTS = 8  # of one issue
_MOST_NUMBERS = 40  # in a list, so that a model that loops is stopped
_PICTURES = re.compile("[\u23e9-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]")


def _at_most(chars: int) -> AfterValidator:
    def tidy(text: str) -> str:
        """Without ticks, crosses and other pictures, which could be taken for the verdict."""
        text = _PICTURES.sub("", redact(text)[: chars * 4])
        text = whole_sentences(one_line(text), chars)
        if len(text) > chars * 2:
            return text[: chars * 2] + "…"
        return text if any(map(str.isalnum, text)) else ""

    return AfterValidator(tidy)


Title = Annotated[str, _at_most(40)]
Sentence = Annotated[str, _at_most(300)]
Paragraph = Annotated[str, _at_most(600)]


class Requests(BaseModel):
    requests: list[Sentence] = Field([], json_schema_extra={"maxItems": MOST_REQUESTS})


class FileDescription(BaseModel):
    n: int
    does: Sentence = ""
    is_routine: bool = False
    requests: list[int] = Field([], json_schema_extra={"maxItems": _MOST_NUMBERS})


class Description(BaseModel):
    files: list[FileDescription] = []
    summary: Paragraph = ""


@cache
def description_of(count: int) -> type[Description]:
    """With room for just so many files: a small model goes on to invent more."""
    files: list[FileDescription] = Field(
        [], json_schema_extra={"minItems": count, "maxItems": count}
    )
    return create_model("Description", __base__=Description, files=(list[FileDescription], files))


class AreaDescription(BaseModel):
    n: int
    title: Title = ""
    does: Sentence = ""


class Walkthrough(BaseModel):
    areas: list[AreaDescription] = Field([], json_schema_extra={"maxItems": 10})
    summary: Paragraph = ""
    not_done: list[int] = Field([], json_schema_extra={"maxItems": _MOST_NUMBERS})
