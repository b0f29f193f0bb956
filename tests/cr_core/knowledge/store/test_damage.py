"""A damaged store is an error, never fewer entries, and no writer builds on it."""

import os
import random
import shutil
from pathlib import Path

import pytest

from cr_core.errors import KnowledgeError
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.store.backends import names_of, open_store
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.knowledge.writer import open_existing, open_writer
from cr_core.settings import Settings
from tests.cr_core.knowledge.samples import history, thread, write

PROJECT = "acme/shop/api"
STORED = Path(__file__).parents[3] / "stored" / "1"


def flip_a_bit(file: Path) -> None:
    content = bytearray(file.read_bytes())
    content[random.Random(1).randrange(len(content))] ^= 4
    file.write_bytes(content)


DAMAGE = {
    "missing": Path.unlink,
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "flipped": flip_a_bit,
}


@pytest.fixture(params=["sealed", "format 1"])
def root(request, folder):
    if request.param == "sealed":
        write(folder, PROJECT, history(concerns=["money"]))
    else:
        shutil.unpack_archive(STORED / "store.tar.xz", folder.kb)
    return Path(folder.kb)


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def needed(root, part):
    files = (path for path in root.glob(f"*/{part}-*.db/collections/**/*") if path.is_file())
    return [file for file in files if file.suffix != ".prev"]


def read(folder):
    with open_knowledge(folder, PROJECT) as knowledge:
        return knowledge.facts().counts


def add_one(folder):
    return write(folder, PROJECT, [thread(99, "One more remark")])


@pytest.mark.parametrize(("part", "use"), [("source", add_one), ("index", read)])
def test_each_damaged_file_is_an_error_and_nothing_is_written(folder, root, part, use):
    is_sealed = any(root.rglob("CHECKSUMS"))
    files = needed(root, part)
    assert len(files) >= 4
    for file in files:
        whole = file.read_bytes()
        for name, damage in DAMAGE.items():
            if is_sealed or name != "flipped":
                damage(file)
                before = contents(root)
                with pytest.raises(KnowledgeError, match=f"damaged: {file.name}"):
                    use(folder)
                assert contents(root) == before
                file.write_bytes(whole)
    assert use(folder)


@pytest.mark.parametrize(
    ("lost", "use"),
    [
        ("*/source-*", add_one),
        ("*/source-*/collections/*", add_one),
        ("*/source-*/collections/*/*", add_one),
        ("*/index-*", read),
        ("*/index-*/collections/*_vectors", read),
        ("*/index-*/collections/*_tables", read),
        ("FORMAT", add_one),
        ("FORMAT", read),
    ],
)
def test_a_lost_part_is_not_an_empty_one(folder, root, lost, use):
    for path in root.glob(lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    before = contents(root)
    with pytest.raises(KnowledgeError, match="damaged"):
        use(folder)
    assert contents(root) == before


@pytest.mark.parametrize("use", [add_one, read])
def test_the_loss_of_a_projects_whole_folder_shows(folder, use):
    write(folder, PROJECT, history(concerns=["money"]))
    shutil.rmtree(Path(folder.kb, scope_name(PROJECT)))
    with pytest.raises(KnowledgeError, match="damaged"):
        use(folder)


def test_a_store_is_sealed_again_after_a_write_that_failed(folder):
    write(folder, PROJECT, history(concerns=["money"]))
    with pytest.raises(InterruptedError), open_writer(folder, PROJECT) as writer:
        writer.set_state("cursor", "today")
        raise InterruptedError
    flip_a_bit(max(Path(folder.kb).glob("*/source-*/**/*.parquet")))
    with pytest.raises(KnowledgeError, match="checksum"):
        add_one(folder)


def test_a_copy_kept_beside_a_database_is_not_taken_for_it(folder):
    write(folder, PROJECT, history(concerns=["money"]))
    for database in list(Path(folder.kb).glob("*/*.db")):
        database.with_suffix(".db.bak").mkdir()
    assert add_one(folder).added == 1 and read(folder) == {"thread": 5}


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_reindex_mends_a_lost_index(folder, cli, is_empty):
    write(folder, PROJECT, history(concerns=["money"]))
    if is_empty:
        with open_existing(folder, PROJECT) as writer:
            writer.clear()
    shutil.rmtree(next(Path(folder.kb).glob("*/index-*")))
    assert not cli(
        "kb-builder", "reindex", "--project", PROJECT, env={"CR_KB": folder.kb}
    ).returncode
    assert read(folder) == ({} if is_empty else {"thread": 4})


def test_on_a_server_a_dropped_source_does_not_empty_the_index(grpc_url, project):
    server = Settings(kb=grpc_url, kb_token=os.getenv("TEST_MILVUS_TOKEN"))
    write(server, project, history(concerns=["money"]))
    with open_store(server) as store:
        store.database.drop(names_of(project).source)
    with pytest.raises(KnowledgeError, match="are lost"):
        write(server, project, [thread(99, "One more remark")])
    with open_knowledge(server, project) as knowledge:
        assert knowledge.facts().counts == {"thread": 4}
