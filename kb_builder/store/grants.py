"""A Milvus credential that reads a project's index, its groups' and the shared one, and no more."""

import secrets

from cr_core.errors import UsageError
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.sharing import group_scopes
from cr_core.knowledge.store.backends import Server, names_of, open_store
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.knowledge.writer import open_writer
from cr_core.settings import Settings


def grant_reading(settings: Settings, project: str, renew: bool) -> tuple[str, str | None]:
    """The user's name, and its password if that was set now."""
    password = settings.kb_grant_password or f"Cr0{secrets.token_hex(20)}"
    if ":" in password or not 8 <= len(password) <= 64:
        raise UsageError("CR_KB_GRANT_PASSWORD must have 8 to 64 characters, and no colon")
    user = f"cr_{scope_name(project)[-29:]}"  # Milvus allows 32 characters
    with open_store(settings) as store:
        if not isinstance(store, Server):
            raise UsageError("only a Milvus server has users; set CR_KB to its URL")
        readable: list[str] = []
        for scope in (project, *group_scopes(project), SHARED):
            names = names_of(scope)
            readable += names.tables, names.vectors
            if not (store.database.has(names.tables) and store.database.has(names.vectors)):
                with open_writer(settings, scope) as writer:
                    writer.rebuild()  # a grant needs its collection
        is_new = store.database.grant_reading(user, password, readable, renew)
    return user, password if is_new else None
