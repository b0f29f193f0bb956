"""`cr-job install-hooks`"""

from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from cr_core.errors import ExitCode, UsageError, explain
from cr_core.gitlab.client import GitLab
from cr_core.secrets import redact
from cr_core.settings import ServiceUrl, read_environment
from cr_core.text.control_characters import printable
from cr_job.service.install_hooks import install
from cr_job.service.projects import Projects
from cr_job.service.settings import ServiceSettings


def install_hooks(
    group: Annotated[str, typer.Argument(metavar="GROUP", help="Its path, or one project's.")],
    url: Annotated[str, typer.Option(help="The service's address, as GitLab reaches it.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
) -> None:
    """Point a hook at the service in each project of a group and its subgroups.

    CR_GITLAB_TOKEN must be a Maintainer's, and CR_HOOK_SECRET the service's. If CR_PROJECTS is set,
    only those projects get one. Run it again for new projects, or a new secret.

    Exits 3 if a project could not be done.
    """
    settings = read_environment(ServiceSettings)
    if not (secret := settings.hook_secret):
        raise UsageError("set CR_HOOK_SECRET to the service's")
    try:
        hook_url = f"{TypeAdapter(ServiceUrl).validate_python(url)}/hook"
    except ValidationError as error:
        raise UsageError(f"--url {explain(error)}") from None
    gitlab, failures, count = GitLab(settings), 0, 0
    try:
        chosen = Projects.parse(group.removeprefix(gitlab.url).strip("/"))
    except ValueError as error:
        raise UsageError(f"GROUP: {error}") from None
    for outcome in install(gitlab, chosen, settings.projects, hook_url, secret, dry_run):
        status = "FAIL" if outcome.has_failed else "ok"
        print(printable(redact(f"{status:<5} {outcome.project}: {outcome.text}")), flush=True)
        failures, count = failures + outcome.has_failed, count + 1
    verb = "would call" if dry_run else "call"
    print(f"{count - failures} of {count} projects {verb} {redact(hook_url)}")
    raise typer.Exit(ExitCode.INCOMPLETE if failures else ExitCode.OK)
