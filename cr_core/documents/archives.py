"""docx and xlsx files, which are zip archives of XML."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from cr_core.errors import UsageError
from cr_core.files.io import read_bytes

MAX_XML_BYTES = 100_000_000
# What openpyxl and python-docx raise for a damaged file. XML errors are SyntaxErrors.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, SyntaxError, TypeError, ValueError)


@contextmanager
def office_file(path: Path, content: bytes | None = None) -> Iterator[io.BytesIO]:
    stream = io.BytesIO(read_bytes(path) if content is None else content)
    try:
        members = ZipFile(stream).infolist()
        if sum(m.file_size for m in members if "/media/" not in m.filename) > MAX_XML_BYTES:
            raise UsageError(f"{path} unpacks to over {MAX_XML_BYTES // 10**6} MB; split it")
        yield stream
    except _DAMAGE as error:
        raise UsageError(
            f"{path} is damaged, protected by a password, or not really {path.suffix} ({error}); "
            f"save it again as {path.suffix}"
        ) from error
