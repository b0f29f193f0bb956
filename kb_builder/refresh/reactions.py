"""Finding the merge requests whose threads have gained or lost a 👍 or a 👎.

GitLab does not count a reaction as an update of its merge request, so the cursor never returns to
one. Each refresh therefore looks at the newest again, and at the next part of the rest.
"""

import time
from collections.abc import Mapping, Sequence

from cr_core.comments.thread import Thread
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.discussions import graphql_thread, nodes, with_reactions
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.store.milvus import batches
from kb_builder.refresh.gitlab import REACTIONS, query_pages
from kb_builder.refresh.threads import entry_id, reactions_of

NEWEST, OLDER = 500, 500  # merge requests in one refresh
PAGE_SIZE = 50
MOST_NOTES = 100  # whose reactions an older GitLab is asked for, one request each


def choose(entries: Sequence[Entry], last_older: int) -> tuple[list[int], int]:
    """The merge requests to look at, and the last of the older ones; 0 if those are all of them."""
    threads = [entry for entry in entries if entry.kind in ("thread", "finding")]
    threads.sort(key=lambda thread: -thread.known_since)
    iids = list(dict.fromkeys(entry.mr for entry in threads if entry.mr))
    newest, older = iids[:NEWEST], sorted(iids[NEWEST:], reverse=True)
    turn = sorted(older, key=lambda iid: iid >= last_older)[:OLDER]
    return newest + turn, turn[-1] if len(turn) < len(older) else 0


def changed_merge_requests(
    gitlab: GitLab, project: str, iids: Sequence[int], stored: Mapping[str, Entry], deadline: float
) -> set[int]:
    changed: set[int] = set()
    touched: list[tuple[str, int, Thread]] = []
    filters = [{"iids": list(map(str, part))} for part in batches(iids, PAGE_SIZE)]
    for page in query_pages(gitlab, project, REACTIONS, PAGE_SIZE, filters):
        for mr in page.merge_requests:
            for discussion in nodes(mr["discussions"]):
                thread = graphql_thread(discussion, "")
                if not (thread and entry_id(thread) in stored):
                    continue
                if page.has_reactions:
                    changed |= {int(mr["iid"])} if _differs(thread, stored) else set()
                # A reaction does update its note. The cursor has seen to any earlier update.
                elif (updated := nodes(discussion["notes"])[0]["updatedAt"]) >= mr["updatedAt"]:
                    touched.append((updated, int(mr["iid"]), thread))
        if time.monotonic() >= deadline:
            return changed
    for _, iid, thread in sorted(touched, key=lambda one: one[:2], reverse=True)[:MOST_NOTES]:
        route = f"{project_route(project)}/merge_requests/{iid}"
        if iid not in changed and _differs(with_reactions(gitlab, route, thread), stored):
            changed.add(iid)
    return changed


def _differs(thread: Thread, stored: Mapping[str, Entry]) -> bool:
    entry = stored[entry_id(thread)]
    # Earlier releases kept no hash, only the reason.
    is_withdrawn = entry.reason == "👎" and not (entry.dismissed_by or thread.thumbs_down)
    return is_withdrawn or reactions_of(thread) != entry.reactions
