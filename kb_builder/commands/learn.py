"""`kb-builder learn`"""

from typing import Annotated

import typer

from cr_core.errors import UsageError
from cr_core.knowledge.writer import open_existing
from kb_builder.commands.options import MinutesOption, ProjectOption, SharedOption, working_on
from kb_builder.learning import DEFAULT_MINUTES, DEFAULT_THREADS, MOST_THREADS, run


def learn(
    minutes: MinutesOption = DEFAULT_MINUTES,
    threads: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=MOST_THREADS, help="How many of the newest to read."),
    ] = DEFAULT_THREADS,
    project: ProjectOption = None,
    shared: SharedOption = False,
) -> None:
    with working_on(project, shared, "write") as (settings, scope):
        if not settings.model_url:
            raise UsageError("set CR_MODEL_URL to the model server's URL, ending in /v1")
        seconds = min(60 * minutes, settings.ci.seconds_left() or 60 * minutes)
        with open_existing(settings, scope) as writer:
            if not writer.entries("thread"):
                raise UsageError(f"{scope} has no threads; run `kb-builder refresh` or `import`")
            learned = run.learn(settings, writer, threads, seconds)
    print(f"{scope}: {learned}")
    if learned.failure:
        raise learned.failure
