"""The statistics as one page that needs no script and no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from kb_builder.report.fleet import Fleet
from kb_builder.report.fleet_tables import tables
from kb_builder.report.fleet_wording import FleetWording
from kb_builder.report.statistics import MIN_DISMISSING_MRS, Statistics, percent


def page_templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("kb_builder.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": percent, "grouped": "{:,}".format}
    templates.tests["web_address"] = lambda url: (url or "").startswith(("https://", "http://"))
    return templates


def render_page(statistics: Statistics) -> str:
    page = page_templates().get_template("page.html")
    return page.render(stats=statistics, min_dismissing_mrs=MIN_DISMISSING_MRS)


def render_fleet(fleet: Fleet, say: FleetWording) -> str:
    page = page_templates().get_template("fleet.html")
    return page.render(fleet=fleet, say=say, tables=tables(fleet, say))
