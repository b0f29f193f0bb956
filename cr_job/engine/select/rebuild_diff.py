"""A file's diff from its two versions, when the diff at hand lacks its lines or garbles them."""

import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cr_core.files.encoding import as_text, encoding_of, is_utf8, is_wide
from cr_core.git.diff import FileDiff, parse_patch, with_lines_of
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree, WorkTree
from cr_job.domain.change import Change
from cr_job.engine.select.limits import MAX_FILE_BYTES
from cr_job.engine.select.skipping import is_lfs_pointer, link_kind
from cr_job.text.path_kinds import is_media, is_source

# UTF-16 has no run of this length, but for Japanese kana, whose every second byte is a 0.
_PLAIN_TEXT = re.compile(rb"[\t\n\r -/1-~]{32}")
_FILES_READ_AT_ONCE = 100
_VIDEO_PACKET_BYTES = 188  # in an MPEG stream, each starting with G; its suffix is .ts too


def with_true_lines(
    files: Sequence[FileDiff], change: Change, wanted: Collection[str]
) -> list[FileDiff]:
    """A file that is still `withheld` could not be read, and one that is `binary` is no code.

    Those that are not `wanted` serve the secret scan alone.
    """
    doubted = [file for file in files if _is_in_doubt(file, change, file.path in wanted)]
    mended, texts = {}, {}
    for file, old, new in _versions(doubted, change):
        if not (result := _without_a_new_diff(file, old, new, file.path in wanted)):
            assert old is not None and new is not None
            texts[file] = (as_text(old) if _is_text(file.old_path, old) else "", as_text(new))
            continue
        mended[file.path] = result
        if result.binary:
            change.base.forget(file.old_path)
            change.head.forget(file.path)
    mended |= {file.path: file for file in diffs_of(texts)} if texts else {}
    return [mended.get(file.path, file) for file in files]


def is_not_text(file: FileDiff, change: Change) -> bool:
    """Whether that is why a file is still `withheld`."""
    content = change.head.read_bytes(file.path)
    return content is not None and not _is_text(file.path, content)


def _versions(
    files: Sequence[FileDiff], change: Change
) -> Iterator[tuple[FileDiff, bytes | None, bytes | None]]:
    """Each with its old and new content, which is None if it cannot be read."""
    for start in range(0, len(files), _FILES_READ_AT_ONCE):
        batch = files[start : start + _FILES_READ_AT_ONCE]
        change.base.preload(file.old_path for file in batch if file.status != "added")
        change.head.preload(file.path for file in batch if file.status != "deleted")
        for file in batch:
            old = b"" if file.status == "added" else change.base.read_bytes(file.old_path)
            new = b"" if file.status == "deleted" else change.head.read_bytes(file.path)
            yield file, old, new


def _is_in_doubt(file: FileDiff, change: Change, is_wanted: bool) -> bool:
    if link_kind(file) or (file.status == "deleted" and not is_wanted):
        return False
    if file.binary:  # perhaps only by an attribute, or as UTF-16
        has_checkout = isinstance(change.head, GitTree | WorkTree)
        return not is_media(file.path) or (is_wanted and has_checkout)
    if file.withheld:
        return True
    # Any diff may be garbled: GitLab drops the bytes that it cannot decode, and leaves no mark.
    # A patch has no base, and was decoded as it was read.
    return bool(file.hunks) and not (isinstance(change.base, EmptyTree) or is_lfs_pointer(file))


def _without_a_new_diff(
    file: FileDiff, old: bytes | None, new: bytes | None, is_wanted: bool
) -> FileDiff | None:
    """None if its two versions have to be compared."""
    unread = replace(file, hunks=(), binary=False, withheld=True)
    if new is None:
        return unread if file.binary and is_source(file.path) else file
    if file.hunks and (old is None or not (is_wide(old) or is_wide(new))):
        # The diff's own lines are kept, since GitLab places comments by them.
        is_exact = old is None or (is_utf8(old) and is_utf8(new))
        return file if is_exact else with_lines_of(file, as_text(old or b""), as_text(new))
    if file.hunks and old and not is_wide(old) and not _is_garbled(file):
        return file  # by working-tree-encoding, git has converted it
    if not _is_text(file.path, (old or b"") if file.status == "deleted" else new):
        return unread if _is_code(file.path, new) else replace(file, binary=True, withheld=False)
    if old is None or (is_wanted and max(len(old), len(new)) > MAX_FILE_BYTES):
        return unread
    # Read as UTF-16, a part that is not would be lost.
    return unread if is_wide(new) and _PLAIN_TEXT.search(new) else None


def _is_garbled(file: FileDiff) -> bool:
    return any("\ufffd" in line.text or "\0" in line.text for line in file.lines())


def _is_text(path: str, content: bytes) -> bool:
    """Control characters in a comment do not stop code from running."""
    if encoding_of(content) is None:
        return _is_code(path, content) and is_utf8(content)
    return "\0" not in as_text(content) or _is_code(path, content) or is_utf8(content)


def _is_code(path: str, content: bytes) -> bool:
    packets = content[::_VIDEO_PACKET_BYTES]
    is_video = len(packets) > 1 and set(packets) == set(b"G")
    return content.startswith(b"#!") or (is_source(path) and not is_video)


def diffs_of(texts: dict[FileDiff, tuple[str, str]]) -> list[FileDiff]:
    """In one run of git, however many they are."""
    with tempfile.TemporaryDirectory() as folder:
        for side, name in enumerate(("old", "new")):
            Path(folder, name).mkdir()
            for index, versions in enumerate(texts.values()):
                Path(folder, name, str(index)).write_bytes(versions[side].encode())
        patch = Repository(Path(folder)).diff_files("old", "new")
    changed = {int(diff.path): diff for diff in parse_patch(patch)}
    rebuilt = []
    for index, file in enumerate(texts):
        diff = changed.get(index, FileDiff("", ""))
        lines = replace(file, hunks=diff.hunks, no_final_newline=diff.no_final_newline)
        rebuilt.append(replace(lines, binary=False, withheld=False))
    return rebuilt
