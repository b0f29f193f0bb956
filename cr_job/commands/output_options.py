"""The options by which `review` and `render` are asked for reports."""

from pathlib import Path
from typing import Annotated

import typer

from cr_core.runtime.cli import file_option

SarifOption = Annotated[Path | None, file_option("--sarif", "SARIF 2.1.0")]
CodequalityOption = Annotated[
    Path | None, file_option("--codequality", "a GitLab Code Quality report")
]
PatchOption = Annotated[
    Path | None, file_option("--patch", "the suggested fixes, for `git apply`,")
]
FixPromptOption = Annotated[
    Path | None, file_option("--fix-prompt", "instructions for a coding assistant")
]
ReportArgument = Annotated[
    Path,
    typer.Argument(metavar="REPORT.json", help="From `cr-job review --json`; - is standard input."),
]
