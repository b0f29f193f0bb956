"""A file's diff from its two versions, when the diff at hand says nothing about its lines."""

import tempfile
from dataclasses import replace
from pathlib import Path

from cr_core.git.diff import FileDiff, parse_hunks
from cr_core.git.repository import Repository
from cr_core.git.trees import GitTree, WorkTree
from cr_job.domain.change import Change
from cr_job.engine.select.limits import MAX_FILE_BYTES
from cr_job.text.syntax import language_of

_SNIFFED_BYTES = 8000  # as git does


def recover(file: FileDiff, change: Change) -> FileDiff:
    """For a diff that was withheld, and for text that an attribute or a stray NUL made binary."""
    if not (file.withheld or file.binary) or file.status == "deleted":
        return file
    is_source = language_of(file.path) is not None
    if file.binary and not (is_source or isinstance(change.head, GitTree | WorkTree)):
        return file  # not worth a download
    new = change.head.read_bytes(file.path)
    if new is None:
        return file
    start = new[:_SNIFFED_BYTES]
    if start.count(0) > (len(start) // 10 if is_source else 0) or (
        file.binary and not is_source and "\ufffd" in start.decode(errors="replace")[:-1]
    ):
        return replace(file, binary=True, withheld=False)
    old = b"" if file.status == "added" else change.base.read_bytes(file.old_path)
    if old is None or max(len(old), len(new)) > MAX_FILE_BYTES:
        return replace(file, binary=False, withheld=True)
    if old == new:
        return replace(file, binary=False, withheld=False)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_bytes(old)
        Path(folder, "new").write_bytes(new)
        parsed = parse_hunks(Repository(Path(folder)).diff_files("old", "new"))
    return replace(parsed, old_path=file.old_path, path=file.path, status=file.status)
