"""`kb-builder reindex`"""

import logging

from kb_builder.commands.options import ProjectOption, SharedOption, working_on

log = logging.getLogger(__name__)


def reindex(project: ProjectOption = None, shared: SharedOption = False) -> None:
    """Embed a project's entries again with CR_EMBEDDING_MODEL, and shared ones that need it."""
    from cr_core.knowledge.entry import SHARED
    from cr_core.knowledge.writer import open_existing
    from cr_core.runtime.progress import progress

    with working_on(project, shared, "write") as (settings, scope):
        for name in dict.fromkeys((SHARED, scope)):
            with open_existing(settings, name) as writer:
                if count := len(writer.entries()) * (name == scope or not writer.has_this_model):
                    with progress(f"embedding {name}", count) as state:
                        writer.reindex(state.advance)
                elif name == scope:
                    log.info("%s has no entries", name)
