"""What every process of this program sets up first: its log, its signals and its collector."""

import atexit
import gc
import logging
import signal

from cr_core.secrets import redact
from cr_core.text.control_characters import printable

_USUAL_THRESHOLDS = gc.get_threshold()


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(printable(super().format(record)))


def _interrupt_once(*_: object) -> None:
    """As Ctrl-C, which lets asyncio tasks clean up. Supervisors often send SIGTERM twice."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    signal.raise_signal(signal.SIGINT)


def prepare_process() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("cr_core", "cr_job", "kb_builder"):
        logging.getLogger(package).setLevel(logging.INFO)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _interrupt_once)
    # Imports make many objects and no garbage; at the default, collecting takes a tenth of a run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def keep_pauses_short() -> None:
    """For a server, once it has started: rare collections would each stop it for 0.1 s or more."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
