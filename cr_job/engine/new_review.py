"""The fields that every Review has, however far the run got."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from cr_core.hashing import digest
from cr_core.secrets import redact
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Review, Step
from cr_job.team.config import Config


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def new_review(
    change: Change, config: Config, options: Options, steps: Sequence[Step], **fields: Any
) -> Review:
    content = (part for file in change.files for part in (file.path, *(h.text for h in file.hunks)))
    return Review(
        **{"model": None, **fields},
        review_id=uuid.uuid4().hex,
        timestamp=now(),
        input_diff_hash=digest(*content),
        status="incomplete" if any(step.status == "failed" for step in steps) else "complete",
        project=options.project,
        title=redact(change.title),
        url=change.url,
        base_sha=change.base_sha,
        head_sha=change.head_sha,
        depth=config.depth,
        fail_on=config.fail_on,
        language=config.language,
        steps=list(steps),
        run_by=options.run_by,
        job_url=options.job_url,
        report_url=options.report_url,
    )
