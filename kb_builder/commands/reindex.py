"""`kb-builder reindex`"""

import logging

from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.writer import open_existing
from cr_core.runtime.progress import progress
from kb_builder.commands.options import (
    GroupOption,
    ProjectOption,
    SharedOption,
    or_group,
    working_on,
)

log = logging.getLogger(__name__)


def reindex(
    project: ProjectOption = None, shared: SharedOption = False, group: GroupOption = None
) -> None:
    project = or_group(project, group)
    with working_on(project, shared, "write") as (settings, scope):
        for name in dict.fromkeys((SHARED, scope)):
            with open_existing(settings, name) as writer:
                count = len(writer.entries())
                if count and (name == scope or not writer.has_this_model):
                    with progress(f"embedding {name}", count) as state:
                        writer.reindex(state.advance)
                elif name == scope:
                    log.info("%s has no entries", name)
                    if writer.was_indexed:
                        writer.rebuild()  # an empty index can be damaged too
