"""`kb-builder grant`"""

import logging
from typing import Annotated

import typer

from cr_core.settings import load_settings
from kb_builder.commands.options import ProjectOption, chosen_project
from kb_builder.store.grants import grant_reading
from kb_builder.store.projects import warn_of_typo

log = logging.getLogger(__name__)


def grant(
    project: ProjectOption = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Replace the password of an existing user.")
    ] = False,
) -> None:
    """Create a Milvus user that can only read this project's entries and the shared ones.

    Its password is CR_KB_GRANT_PASSWORD; without that, one is made up and the CR_KB_TOKEN printed.
    """
    settings = load_settings()
    name = chosen_project(settings, project)
    warn_of_typo(settings, name)
    user, password = grant_reading(settings, name, renew)
    if password is None:
        log.info("%s exists and keeps its password; --renew replaces it", user)
    elif settings.kb_grant_password:
        log.info("CR_KB_TOKEN is `%s:` followed by CR_KB_GRANT_PASSWORD", user)
    else:
        print(f"{user}:{password}")
