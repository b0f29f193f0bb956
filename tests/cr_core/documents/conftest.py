import pytest

from cr_core.documents import read_sections


@pytest.fixture
def read(tmp_path_factory):
    """In a folder whose name says nothing of a document's kind."""
    folder = tmp_path_factory.mktemp("files")

    def read(name, content):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if hasattr(content, "save"):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sections(path)

    read.folder = folder
    return read
