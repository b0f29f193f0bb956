"""What every process of this program sets up first: its log, its signals and its collector."""

import atexit
import gc
import logging
import signal

from cr_core.secrets import redact


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(printable(super().format(record)))


_UNPRINTABLE = (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_CONTROLS = dict.fromkeys(_UNPRINTABLE, "\ufffd") | str.maketrans(
    {"\n": "\n", "\t": "\t", "\r": ""}
)


def printable(text: str) -> str:
    """Text from a repository must not steer the terminal or forge job-log sections."""
    return text.translate(_CONTROLS)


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
