"""The name under which a project's collections and folder are kept, and the way back from it."""

import hashlib
import logging
import re
from itertools import product

from cr_core.knowledge.entry import SHARED

log = logging.getLogger(__name__)

_MOST_WORDS_TRIED = 9


def scope_name(project: str) -> str:
    if project == SHARED:
        return "shared"
    path = project.lower()  # GitLab ignores case in paths
    digest = hashlib.sha256(path.encode(errors="replace")).hexdigest()[:16]
    return f"{re.sub(r'[^a-z0-9]+', '_', path)[-60:]}_{digest}"


def project_of(scope: str, recorded: str) -> str | None:
    """Earlier releases recorded no path. The hash then tells what stood between its words."""
    for known in (recorded, SHARED):
        if scope_name(known) == scope:
            return known
    first, *words = scope.rpartition("_")[0].split("_")
    for signs in product("/-_.", repeat=len(words)) if len(words) < _MOST_WORDS_TRIED else ():
        path = first + "".join(sign + word for sign, word in zip(signs, words, strict=True))
        if scope_name(path) == scope:
            return path
    log.warning("%s is left out; `kb-builder reindex --project PATH` records its path", scope)
    return None
