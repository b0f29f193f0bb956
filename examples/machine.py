"""What this machine has free for a model: cores, memory and disk."""

import os
import re
from contextlib import suppress
from pathlib import Path


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory() -> int:
    """The least of the machine's memory, what Linux has available, and a container's limit."""
    amounts = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with suppress(OSError):
        available = re.findall(r"MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text())
        amounts += [int(kilobytes) * 1024 for kilobytes in available]
    with suppress(OSError, ValueError):  # without a limit, the file holds "max"
        amounts.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(amounts)


def bytes_in(path: Path) -> int:
    """The size of a file or of a whole folder, and 0 if there is none yet."""
    total = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # a download renames its files as it goes
            total += file.stat().st_size
    return total
