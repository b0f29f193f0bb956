"""The verdict as a commit status, if CR_COMMIT_STATUS asks for it."""

import logging
import time

from cr_core.errors import Error, ExitCode
from cr_core.gitlab.client import GitLab
from cr_job.domain.review import Review
from cr_job.forges.gitlab.commit_status import State, set_status
from cr_job.render.summary import outcome
from cr_job.service import metrics
from cr_job.service.hooks import MrId
from cr_job.service.settings import ServiceSettings

log = logging.getLogger(__name__)


class CommitGate:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings

    def hold(self, mr: MrId, subject: str) -> None:
        self._set(mr, subject, "pending", "", None)

    def conclude(self, mr: MrId, subject: str, review: Review) -> bool:
        """False if the status is wanted and could not be set."""
        state: State = "success" if review.exit_code == ExitCode.OK else "failed"
        return self._set(mr, subject, state, outcome(review).headline, review.url)

    def _set(self, mr: MrId, subject: str, state: State, text: str, url: str | None) -> bool:
        if not self._settings.commit_status:
            return True
        try:
            gitlab = GitLab(self._settings, deadline=time.monotonic())
            set_status(gitlab, *mr, subject, state, text, url)
        except Error as error:
            metrics.failures.labels("commit-status").inc()
            log.warning("project %d, merge request %d: no commit status: %s", *mr, error)
            return False
        return True
