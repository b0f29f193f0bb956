"""`cr-job doctor`"""

from typing import Annotated

import typer

from cr_core.secrets import redact
from cr_core.settings import read_environment
from cr_core.text.control_characters import printable
from cr_job.app.doctor import examine
from cr_job.app.quality_check import check_quality
from cr_job.service.doctor import all_areas
from cr_job.service.settings import ServiceSettings


def doctor(
    project: Annotated[str | None, typer.Option(metavar="P", help="The project to check.")] = None,
    quality: Annotated[
        bool,
        typer.Option(
            "--quality", help="Instead, try the model on small changes whose faults are known."
        ),
    ] = False,
) -> None:
    settings, codes = read_environment(ServiceSettings), []
    if quality:
        raise typer.Exit(check_quality(settings, lambda text: print(printable(text), flush=True)))
    for area, check in examine(all_areas(settings, project)):
        print(printable(redact(f"{check.status:<5} {area:<10} {check.text}")), flush=True)
        if check.fix:
            print(f"{'':<16} fix: {check.fix}")
        codes.append(check.exit_code)
    raise typer.Exit(min(filter(None, codes), default=0))
