"""The language in which to report a run that failed, perhaps because its settings are unusable."""

import re
from collections.abc import Callable
from contextlib import suppress

from cr_core.errors import Error
from cr_core.files.encoding import as_text
from cr_core.git.trees import WorkTree
from cr_core.policy.layer import CONFIG_FILES, OWN_FOLDER
from cr_core.policy.source import last_read_layers
from cr_core.settings import Settings

_LANGUAGE = re.compile(r"""^\ufeff?language *: *["']?([\w-]{1,40})""", re.MULTILINE | re.IGNORECASE)

ReadFile = Callable[[str], bytes | None]


def read_checkout(path: str) -> bytes | None:
    return WorkTree.here().read_bytes(path)


def failure_language(settings: Settings, project: str, read_own: ReadFile | None) -> str:
    """The lowest layer's, even if the rest of its file is invalid; else CR_LANGUAGE.

    `read_own` reads the repository. The policy is not fetched again, since that may be what failed.
    """
    places: list[tuple[ReadFile, str]] = [(read_own, OWN_FOLDER)] if read_own else []
    places += [(layer.tree.read_bytes, layer.folder) for layer in last_read_layers(project)[::-1]]
    for read, folder in places:
        with suppress(Error):
            for name in CONFIG_FILES:
                if written := _LANGUAGE.search(as_text(read(folder + name) or b"")):
                    return written[1]
    return settings.language
