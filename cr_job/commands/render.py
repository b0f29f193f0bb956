"""`cr-job render`."""

from cr_core.errors import UsageError
from cr_core.runtime.cli import HtmlOption, JsonOption
from cr_job.commands.output_options import (
    CodequalityOption,
    FixPromptOption,
    PatchOption,
    ReportArgument,
    SarifOption,
)
from cr_job.render.json import read_report
from cr_job.render.outputs import Outputs


def render(
    report: ReportArgument,
    json: JsonOption = None,
    sarif: SarifOption = None,
    codequality: CodequalityOption = None,
    html: HtmlOption = None,
    patch: PatchOption = None,
    fix_prompt: FixPromptOption = None,
) -> None:
    outputs = Outputs(json, sarif, codequality, html, patch, fix_prompt)
    review = read_report(report)
    for path in outputs.wanted.values():
        if path.is_file() and report.is_file() and path.samefile(report):
            raise UsageError(f"writing to {path} would overwrite the report itself")
    outputs.write(review)
