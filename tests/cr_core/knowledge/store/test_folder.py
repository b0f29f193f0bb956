"""Lite admits one process at a time; a store in a folder must serve many."""

import json
import shutil
import time
from pathlib import Path

import pytest

from cr_core.errors import KnowledgeError
from cr_core.knowledge.build.forgotten import mark
from cr_core.knowledge.build.seeds import shipped_seeds
from cr_core.knowledge.embedding.embedder import CARD, model_folder
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import open_writer
from tests.cr_core.knowledge.samples import (
    concern_of,
    history,
    lessons,
    patch,
    search,
    thread,
    write,
)

LINE = "total = float(price) * quantity"


def listing(root):
    return {path: path.stat().st_mtime_ns for path in Path(root).rglob("*")}


@pytest.mark.parametrize("count", [3, pytest.param(20, marks=pytest.mark.stack)])
def test_reviews_run_at_once_while_a_writer_holds_the_store(folder, cli, tmp_path, count):
    write(folder, "p", history())
    (tmp_path / "a.diff").write_text(patch(LINE))
    command = ("kb-builder", "search", "--diff", "a.diff", "--json", "-", "--project", "p")
    with open_writer(folder, "p") as writer:
        running = [cli.start(*command, env={"CR_KB": folder.kb}) for _ in range(count)]
        while any(process.poll() is None for process in running):
            writer.rebuild()
            time.sleep(0.3)
    for process in running:
        out, err = process.communicate()
        assert process.returncode == 0, err
        assert concern_of(json.loads(out)[0]["text"]) == "money"


def test_a_review_writes_nothing_to_the_folder(folder):
    write(folder, "p", history())
    before = listing(folder.kb)
    assert concern_of(search(folder, "p", LINE)[0].text) == "money"
    assert listing(folder.kb) == before


@pytest.mark.parametrize("moment", ["source-*.db/**/wal_data*", "draft.db/**/*_vectors", "index-*"])
def test_a_killed_import_and_a_rerun_give_the_unbroken_result(folder, cli, tmp_path, moment):
    rows = [{"id": e.id, "body": e.text, "mr": e.mr, "diff_hunk": f"+{e.code}"} for e in history()]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command, env = ("kb-builder", "import", "in.jsonl", "--project", "p"), {"CR_KB": folder.kb}
    process = cli.start(*command, env=env)
    while process.poll() is None and not appears(Path(folder.kb), f"*/{moment}"):
        time.sleep(0.001)
    process.kill()
    assert process.wait() == -9
    assert len(lessons(folder, "p")) in (0, 6)
    assert cli(*command, env=env).returncode == 0
    assert len(lessons(folder, "p")) == 6
    with open_writer(folder, "p") as writer:
        assert (len(writer.entries()), writer.is_rebuild_due) == (24, False)


def appears(root, pattern):
    try:
        return any(root.glob(pattern))
    except FileNotFoundError:  # a folder was renamed while it was listed
        return False


def test_a_forgotten_entry_is_gone_from_the_files(folder):
    write(folder, "p", [thread(1, "Keep this remark"), thread(2, "Forget this remark")])
    with open_writer(folder, "p") as writer:
        writer.forget([mark("entry", "t2")])
    import pyarrow.parquet

    [source] = Path(folder.kb).glob("*/source-*")
    keys = [k for f in source.rglob("data_*.parquet") for k in pyarrow.parquet.read_table(f)["key"]]
    assert sum(str(key).startswith("entry:") for key in keys) == 1
    assert len(list(Path(folder.kb).glob("*/index-*"))) == 1


def test_another_format_is_refused(folder):
    write(folder, "p", [thread(1, "A first remark")])
    Path(folder.kb, "FORMAT").write_text("2\n")
    for use in (lambda: search(folder, "p", LINE), lambda: write(folder, "p", [])):
        with pytest.raises(KnowledgeError, match="has format 2"):
            use()


def test_a_damaged_index_is_an_error_that_names_the_cure(folder):
    write(folder, "p", history(concerns=["money"]))
    for file in Path(folder.kb).glob("*/index-*/**/*.parquet"):
        file.write_bytes(b"cut short")
    with pytest.raises(KnowledgeError, match="reindex"):
        search(folder, "p", LINE)


def test_another_model_is_refused_until_a_reindex(folder, cli, tmp_path):
    write(folder, "p", history(concerns=["money"]))
    other = tmp_path / "other"
    shutil.copytree(model_folder(folder), other, copy_function=lambda a, b: Path(b).symlink_to(a))
    card = json.loads((other / CARD).read_text())
    (other / CARD).unlink()
    (other / CARD).write_text(json.dumps(card | {"name": "other", "probe": card["probe"][::-1]}))
    changed = folder.model_copy(update={"embedding_model": str(other)})
    for use in (lambda: search(changed, "p", LINE), lambda: write(changed, "p", history())):
        with pytest.raises(KnowledgeError, match="kb-builder reindex --project p"):
            use()
    env = {"CR_KB": folder.kb, "CR_EMBEDDING_MODEL": other}
    assert cli("kb-builder", "reindex", "--project", "p", env=env).returncode == 0
    assert concern_of(search(changed, "p", LINE)[0].text) == "money"
    with open_knowledge(changed, "p") as knowledge:
        assert knowledge.facts().embedding_model == "other"


def test_two_first_uses_at_once_both_get_the_shipped_seeds(cli, tmp_path):
    env = {"XDG_DATA_HOME": tmp_path / "data"}
    for process in [cli.start("kb-builder", "stats", "--json", "-", env=env) for _ in range(2)]:
        out, err = process.communicate()
        assert process.returncode == 0, err
        assert json.loads(out)["shared_counts"] == {"seed": len(shipped_seeds())}
