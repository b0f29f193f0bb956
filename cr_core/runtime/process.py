"""What every process of this program sets up first: its log, its signals and its collector."""

import atexit
import gc
import logging
import signal

from cr_core.secrets import redact
from cr_core.text.control_characters import printable


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(printable(super().format(record)))


def prepare_process() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("cr_core", "cr_job", "kb_builder"):
        logging.getLogger(package).setLevel(logging.INFO)
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    # Imports make many objects and no garbage; at the default, collecting takes a tenth of a run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
