"""The other end of child_process.py."""

import os
import pickle
import sys
from contextlib import ExitStack, suppress
from typing import IO

from cr_core.errors import Error
from cr_core.runtime.process import prepare_process
from cr_core.settings import load_settings


def serve(calls: IO[bytes], answers: IO[bytes]) -> None:
    from cr_core.knowledge.reader import Knowledge, open_knowledge

    opened: Knowledge | Error | None = None
    with ExitStack() as resources:
        while True:
            method, arguments = pickle.load(calls)
            if method == "open":
                resources.close()
                try:
                    opened = resources.enter_context(open_knowledge(*arguments))
                except Error as error:
                    opened = error
                continue
            try:
                is_failed = isinstance(opened, Error)
                answer = opened if is_failed else getattr(opened, method)(*arguments)
            except Error as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        prepare_process()
        load_settings()  # so that the log hides the same credentials as the job's
        channel = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what a library prints must not pass for an answer
        serve(sys.stdin.buffer, channel)
    os._exit(0)  # the job waits for this, and unloading the libraries is slow
