"""Saying on the merge request that a run could not review it, where no job's log would."""

import logging
from functools import partial

from cr_core.errors import Error
from cr_job.domain.review import Review
from cr_job.threads import comments
from cr_job.threads.existing import read_existing
from cr_job.threads.forge import Forge
from cr_job.threads.ledger import Ledger
from cr_job.threads.publish import publish_summary
from cr_job.threads.sync import SyncResult

log = logging.getLogger(__name__)

FAILED = "not reviewed"  # as the ledger's verdict


def publish_failure(forge: Forge, review: Review) -> SyncResult:
    """The ledger keeps the earlier work, and the next run's summary replaces this one."""
    version = forge.version
    review = review.model_copy(update={"url": version.url, "head_sha": version.head_sha})
    try:
        existing = read_existing(forge)
        earlier = existing.ledger or Ledger()
        if earlier.review and review.language == "en":  # the default, if no settings were read
            review = review.model_copy(update={"language": earlier.review.language})
        ledger = earlier.model_copy(update={"verdict": FAILED})
        publish_summary(forge, existing, partial(comments.summary, review, ledger))
    except Error as error:
        log.warning("%s: the failure could not be posted: %s", version.url, error)
        return SyncResult(review)
    return SyncResult(review, has_news=earlier.verdict != FAILED)
