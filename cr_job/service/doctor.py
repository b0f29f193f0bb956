"""`doctor`'s checks of the service: where it runs, and from where a job would ask it."""

import tempfile
import time
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from cr_core.errors import ExitCode, GitLabError, UsageError
from cr_core.git.project import current_project
from cr_core.gitlab.client import DEVELOPER, GitLab, project_route
from cr_job.app.doctor import Areas, Check, review_areas
from cr_job.app.service_client import ServiceClient
from cr_job.render.chat import check_webhook
from cr_job.service.database import QueueInUse, open_database
from cr_job.service.hooks import HookSecret
from cr_job.service.install_hooks import is_disabled, missing_events
from cr_job.service.learning import check_can_learn
from cr_job.service.projects import allowed_projects
from cr_job.service.settings import ServiceSettings
from cr_job.sources.mirror import Mirrors

MOST_PROJECTS = 20  # whose hooks and roles are read, the most recently active first
_SEE = "docs/service.md"


def all_areas(settings: ServiceSettings, project: str | None) -> Areas:
    """A job that asks the service needs nothing else. The service needs all that a review does."""
    areas: Areas = {}
    if settings.projects.globs:
        checks = _ServiceChecks(settings, project)
        project = project or checks.some_project()
        areas = checks.areas
    if settings.service_url:
        fix = "check CR_SERVICE_URL, and that the service is up and may be reached from here"
        areas["reach"] = partial(_reach, settings), fix
    if settings.service_url and not (settings.projects.globs or settings.model_url):
        return areas
    return review_areas(settings, project or current_project(settings)) | areas


def _reach(settings: ServiceSettings) -> Iterator[Check]:
    ServiceClient(settings, time.monotonic() + settings.gitlab_timeout).check_health()
    yield Check("ok", f"the service at {settings.service_url} is ready")


class _ServiceChecks:
    def __init__(self, settings: ServiceSettings, project: str | None) -> None:
        self._settings, self._named = settings, project

    @property
    def areas(self) -> Areas:
        areas: Areas = {
            "service": (self._service, f"check CR_PROJECTS and the service's settings ({_SEE})"),
            "queue": (self._queue, f"check CR_QUEUE_URL, or XDG_DATA_HOME ({_SEE})"),
        }
        of_projects: Areas = {
            "mirror": (self._mirror, "check that git reaches CR_GITLAB_URL, and XDG_CACHE_HOME"),
            "hooks": (self._hooks, f"check CR_HOOK_SECRET ({_SEE})"),
            "status": (self._status, "check CR_GITLAB_TOKEN"),
        }
        return areas | of_projects if self.some_project() else areas

    def some_project(self) -> str | None:
        """For the checks that need one."""
        try:
            return str(self._sample[0]["path_with_namespace"])
        except (GitLabError, UsageError):  # the service's own checks say why
            return None

    @cached_property
    def _gitlab(self) -> GitLab:
        return GitLab(self._settings, deadline=time.monotonic())  # an outage is a result here

    @cached_property
    def _projects(self) -> list[Any]:
        found = allowed_projects(self._gitlab, self._settings.projects)
        return sorted(found, key=lambda project: project["last_activity_at"], reverse=True)

    @property
    def _sample(self) -> list[Any]:
        named = (self._named or "").lower()
        chosen = [
            one for one in self._projects if named in ("", one["path_with_namespace"].lower())
        ]
        if not chosen:
            what = self._named or "any project"
            raise UsageError(f"CR_PROJECTS does not match {what}, or the token cannot read it")
        return chosen[:MOST_PROJECTS]

    def _service(self) -> Iterator[Check]:
        check_webhook(self._settings)
        check_can_learn(self._settings)
        first = self._sample[0]["path_with_namespace"]
        yield Check("ok", f"CR_PROJECTS matches {len(self._projects)}, such as {first}")

    def _queue(self) -> Iterator[Check]:
        place = "PostgreSQL" if self._settings.queue_url else self._settings.queue_file
        try:
            with open_database(self._settings):
                yield Check("ok", f"{place} can be written")
        except QueueInUse:
            yield Check("ok", f"a running service has {place} open")

    def _mirror(self) -> Iterator[Check]:
        """In a folder of its own, or a commit that is there already would prove nothing."""
        settings = self._settings
        for project in self._sample:
            if head := self._gitlab.find(f"{project_route(project['id'])}/repository/commits/HEAD"):
                break
        else:
            yield Check("warn", "no project has a commit to fetch")
            return
        path, started = project["path_with_namespace"], time.monotonic()
        try:
            settings.mirrors_dir.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryDirectory(dir=settings.mirrors_dir)
        except OSError as error:
            raise UsageError(str(error)) from None
        with scratch as folder:
            mirrors = Mirrors(settings, Path(folder), settings.mirror_bytes)
            with mirrors.using(project["id"], path) as repository:
                repository.fetch([head.json()["id"]])
            size = f"{mirrors.size() / 10**6:.1f} MB"
        yield Check("ok", f"fetched {path}, {size}, in {time.monotonic() - started:.1f} s")

    def _hooks(self) -> Iterator[Check]:
        if not self._settings.hook_secret:
            text = f"none is taken, so a change waits up to {self._settings.sweep_seconds:g} s"
            yield Check("warn", text, "set CR_HOOK_SECRET, and run `cr-job install-hooks`")
            return
        HookSecret(self._settings.hook_secret)
        states = {one["path_with_namespace"]: self._hook_state(one) for one in self._sample}
        for state in dict.fromkeys(states.values()):
            names = _some([path for path in states if states[path] == state])
            yield state._replace(text=f"{names}: {state.text}")

    def _hook_state(self, project: dict[str, Any]) -> Check:
        try:
            hooks = list(self._gitlab.pages(f"{project_route(project['id'])}/hooks"))
        except GitLabError as error:
            if error.status != 403:
                raise
            fix = "run `cr-job install-hooks GROUP --url URL --dry-run` with a Maintainer's token"
            return Check("warn", "this token's role cannot list hooks", fix)
        own = f"{self._settings.service_url or ''}/hook"
        fix = "run `cr-job install-hooks`"
        if not (hook := next((one for one in hooks if one["url"].endswith(own)), None)):
            return Check("warn", "no project hook", f"{fix}, unless a group hook does its work")
        if is_disabled(hook):
            return Check("warn", "GitLab disabled the hook", "test it in Settings > Webhooks")
        if missing := missing_events(hook):
            return Check("warn", f"the hook lacks {', '.join(missing)}", fix)
        return Check("ok", f"a hook calls {hook['url']}")

    def _status(self) -> Iterator[Check]:
        if not self._settings.commit_status:
            return
        user = self._gitlab.get("/user")
        paths = [project["path_with_namespace"] for project in self._sample]
        if low := [path for path in paths if self._gitlab.role(path, user["id"]) < DEVELOPER]:
            fix = f"give {user['username']} the Developer role, or unset CR_COMMIT_STATUS"
            yield Check("FAIL", f"it cannot set a status in {_some(low)}", fix, ExitCode.USAGE)
        else:
            yield Check("ok", f"its role can set a commit status in {_some(paths)}")


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if paths[3:] else "")
