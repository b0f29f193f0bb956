"""`cr-job serve`"""

import logging
import os
from typing import Annotated

import typer

from cr_job.service.run import run_service
from cr_job.service.settings import load_service_settings


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8080,
) -> None:
    """Review the merge requests of all the projects in CR_PROJECTS, and answer questions on them.

    It hears of changes from GitLab's hooks, from CI jobs, and by looking every minute.
    """
    run_service(load_service_settings(), host, port)
    logging.shutdown()
    os._exit(0)  # an ordinary exit would wait for the queue's threads
