"""How far a project's history has been read. It is kept with the entries."""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from kb_builder.refresh.gitlab import PastMergeRequest

# For a minute after a merge request was updated, a new note leaves its `updatedAt` alone.
# The other four minutes allow for clocks that differ.
SETTLING = timedelta(minutes=5)
_OVERLAP = timedelta(minutes=1)  # for updates that were committed out of order
_MAX_REMEMBERED = 500


class Cursor(BaseModel):
    since: datetime  # what was merged before this is left out
    position: datetime  # the next run reads what was updated at or after this
    seen: dict[int, tuple[datetime, str]] = {}  # update time and hash of what will be read again
    has_reviews: bool = False  # earlier releases did not store them, so all is read once more

    def is_new(self, mr: PastMergeRequest) -> bool:
        return self.seen.get(mr.iid) != _stamp(mr)

    def after(self, read: Sequence[PastMergeRequest], is_last: bool, now: datetime) -> "Cursor":
        if not read:
            return self
        seen = self.seen | {mr.iid: _stamp(mr) for mr in read}
        # GitLab gives whole seconds, and its bound is inclusive.
        position = read[-1].updated_at + timedelta(seconds=is_last)
        if unsettled := [updated for updated, _ in seen.values() if updated > now - SETTLING]:
            position = max(self.position, min(position, min(unsettled) - _OVERLAP))
        kept = sorted((iid, stamp) for iid, stamp in seen.items() if stamp[0] >= position)
        return self.model_copy(update={"position": position, "seen": dict(kept[-_MAX_REMEMBERED:])})


def _stamp(mr: PastMergeRequest) -> tuple[datetime, str]:
    return mr.updated_at, hashlib.sha256(repr(mr).encode()).hexdigest()[:8]
