"""`kb-builder` with pages of two, killed just before its Nth request or change to a file.

python killable.py N ARGUMENT...     # with N = 0 it lives, and prints how many there were
"""

import atexit
import itertools
import os
import signal
import sys

from kb_builder.cli import main
from kb_builder.refresh import gitlab as history

EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.truncate", "http.client.send"}
fatal, steps = int(sys.argv.pop(1)), itertools.count(1)


def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in EVENTS) and next(steps) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)


history.PAGE_SIZE = 2
atexit.register(lambda: print(next(steps) - 1))
sys.dont_write_bytecode = True
sys.addaudithook(watch)
main()
