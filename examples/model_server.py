"""Runs a model server on the loopback interface while the demo needs it."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import TextIO


class ServerExited(Exception):
    """The model server ended before it answered."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@contextmanager
def serving(command: list[str], port: int, log: TextIO, **variables: str) -> Iterator[None]:
    """Runs a model server for the length of the block, and points the review at it."""
    with subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables) as server:
        try:
            while not _answers(port):
                if server.poll() is not None:
                    raise ServerExited
                time.sleep(1)
            os.environ.update(CR_MODEL_URL=f"http://127.0.0.1:{port}/v1", CR_MODEL="")
            yield
        finally:
            server.terminate()


def _answers(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
