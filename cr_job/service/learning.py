"""What the service writes to the knowledge base: a merge at once, and everything each night.

It writes the store that its reviews read, in a child process: kb_builder/service_child.py.
"""

import logging
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from cr_core.errors import Error, KnowledgeError, UsageError
from cr_core.knowledge.store.place import can_write, is_server, store_folder, uses_snapshots
from cr_core.settings import Settings

log = logging.getLogger(__name__)


def check_can_learn(settings: Settings) -> None:
    """Raises if the store can never be written. The right to publish a snapshot is each project's
    own, so a lack of it is reported when that project is fed."""
    if is_server(settings):
        try:
            _run_child(settings, "check_server")
        except KnowledgeError as error:
            log.warning("cannot check that the service may write to CR_KB: %s", error)
    elif not (uses_snapshots(settings) or can_write(store_folder(settings))):
        raise UsageError(
            f"the service cannot write its knowledge base at {store_folder(settings)}; set CR_KB "
            "to a folder that it may write, or to a Milvus server"
        )


def feed_merge_requests(settings: Settings, merge_requests: Sequence[tuple[str, int]]) -> None:
    """Each is a project's path and an iid. If a project fails, this raises after the others."""
    if merge_requests:
        _run_child(settings, "feed", list(merge_requests))


def learn_nightly(settings: Settings, projects: Sequence[str], model_slots: int) -> None:
    """Refreshes each project and learns its playbook, with that many model requests at most."""
    if projects:
        limited = settings.model_copy(update={"model_concurrency": model_slots})
        _run_child(limited, "nightly", list(projects))


def _run_child(settings: Settings, task: str, *arguments: object) -> None:
    """The child ends when its standard input closes, as it does when this process is killed."""
    command = (sys.executable, "-P", "-m", "kb_builder.service_child")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(pickle.dumps((task, settings, arguments)))
            child.stdin.flush()
        answer = child.stdout.read()
    if not answer:
        raise Error(f"kb-builder ended with code {child.returncode}; see the log")
    if failure := pickle.loads(answer):
        raise failure
