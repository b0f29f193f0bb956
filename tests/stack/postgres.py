"""A real PostgreSQL, with one empty database, on a free port of 127.0.0.1."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.stack.programs import free_port, run, serving, tool

# It refuses to run as root. In a namespace of its own, root goes by another number.
_AS_USER = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._folder, self._port = folder, free_port()
        self.url = f"postgresql://cr@127.0.0.1:{self._port}/postgres"
        run(*_AS_USER, tool("postgres/bin/initdb"), "--no-sync", "--username=cr", folder)

    @contextmanager
    def running(self):
        def is_ready() -> bool:
            return not run(tool("postgres/bin/pg_isready"), "-d", self.url, check=False).returncode

        flags = ["-D", self._folder, "-h", "127.0.0.1", "-p", self._port, "-k", ""]
        log = self._folder.with_suffix(".log")
        with serving(*_AS_USER, tool("postgres/bin/postgres"), *flags, log=log, ready=is_ready):
            try:
                yield
            finally:  # its children are in sessions of their own
                stop = ["stop", "--mode=immediate", "-D", self._folder]
                run(*_AS_USER, tool("postgres/bin/pg_ctl"), *stop)
