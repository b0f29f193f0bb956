"""`cr-job doctor`"""

from typing import Annotated

import typer

from cr_core.git.project import current_project
from cr_core.secrets import redact
from cr_core.settings import load_settings
from cr_core.text.control_characters import printable
from cr_job.app.doctor import examine
from cr_job.app.quality_check import check_quality


def doctor(
    project: Annotated[str | None, typer.Option(metavar="P", help="The project to check.")] = None,
    quality: Annotated[
        bool,
        typer.Option(
            "--quality", help="Instead, try the model on small changes whose faults are known."
        ),
    ] = False,
) -> None:
    settings, codes = load_settings(), []
    if quality:
        raise typer.Exit(check_quality(settings, lambda text: print(printable(text), flush=True)))
    for area, check in examine(settings, project or current_project(settings)):
        print(printable(redact(f"{check.status:<5} {area:<10} {check.text}")), flush=True)
        if check.fix:
            print(f"{'':<16} fix: {check.fix}")
        codes.append(check.exit_code)
    raise typer.Exit(min(filter(None, codes), default=0))
