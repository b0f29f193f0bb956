"""The knowledge base in a child process: a second core loads it while the review gets ready."""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, Self

from cr_core.errors import Error, KnowledgeError
from cr_core.settings import Settings
from cr_job.domain.options import Options

_EXIT_SECONDS = 5


class KnowledgeProcess:
    """Started on first use. It answers one call at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: subprocess.Popen[bytes] | None = None
        self._scope: tuple[str, str | None] | None = None
        self._is_busy = False
        self._turn = threading.Lock()  # an answer may be written while a review runs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not (child := self._child):
            return
        assert child.stdin and child.stdout
        if self._is_busy:
            child.terminate()  # what it is doing is no longer wanted, and may never end
        with suppress(OSError):
            child.stdin.close()
        try:
            child.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
        child.stdout.close()

    def open(self, options: Options) -> None:
        """Returns at once; a failure to open is raised by the next call."""
        scope = options.project, options.known_at
        if not (options.use_model and options.use_knowledge) or scope == self._scope:
            return
        if not self._child:
            # -P keeps the reviewed checkout off the import path.
            command = (sys.executable, "-P", "-m", "cr_job.engine.knowledge.child_main")
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._scope = scope
        with suppress(OSError):
            rest = options.finds_team_knowledge, options.project_id
            self._send("open", (self._settings, *scope, *rest))

    def call(self, method: str, *arguments: object) -> Any:
        """The result of that method of cr_core.knowledge.reader.Knowledge."""
        assert self._child and self._child.stdout
        try:
            with self._turn:
                self._send(method, arguments)
                answer = pickle.load(self._child.stdout)
                self._is_busy = False
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            code = self._child.wait()
            raise KnowledgeError(f"its process ended with code {code}; see the log") from error
        if isinstance(answer, Error):
            raise answer
        return answer

    def _send(self, method: str, arguments: tuple[object, ...]) -> None:
        assert self._child and self._child.stdin
        self._is_busy = True
        pickle.dump((method, arguments), self._child.stdin)
        self._child.stdin.flush()
