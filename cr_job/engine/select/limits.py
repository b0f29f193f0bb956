"""Sizes past which input is refused. Each is far above a merge request that people can review."""

from collections.abc import Sequence

from cr_core.git.diff import FileDiff

MAX_FILES = 5_000
MAX_CHANGED_LINES = 200_000  # in the files that would be reviewed
MAX_LINE_CHARS = 100_000
MAX_FILE_BYTES = 10_000_000


class TooLarge(Exception):
    def __init__(self, size: str, limit: int) -> None:
        advice = "split it or exclude files"
        super().__init__(f"the change has {size}, over the limit of {limit:,}; {advice}")


def check_file_count(count: int) -> None:
    if count > MAX_FILES:
        raise TooLarge(f"{count:,} files", MAX_FILES)


def check_line_count(files: Sequence[FileDiff]) -> None:
    count = sum(line.sign != " " for file in files for line in file.lines())
    if count > MAX_CHANGED_LINES:
        raise TooLarge(f"{count:,} changed lines", MAX_CHANGED_LINES)
