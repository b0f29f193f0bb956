"""The templates of this package."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cr_core.text.control_characters import visible
from cr_core.text.translation import translated
from cr_job.render import listing, summary


def environment(**filters: Any) -> Environment:
    templates = Environment(
        loader=PackageLoader("cr_job.render"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    shared: list[Any] = [
        listing.one_line,
        visible,
        translated,
        summary.check_name,
        summary.location,
        summary.marks,
    ]
    templates.filters |= {function.__name__: function for function in shared} | filters
    return templates
