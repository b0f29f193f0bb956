import gzip
import json

import pytest
from typer.testing import CliRunner

from cr_core.errors import KnowledgeError, UsageError
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.writer import open_writer
from cr_core.settings import Settings
from kb_builder.cli import app
from tests.cr_core.knowledge.samples import CONCERNS, concern_of, history, search, thread, write

ROW = {
    "id": 7,
    "project": "team/shop",
    "mr": "!12",
    "created_at": "2024-05-01T08:00:00+08:00",
    "path": "pay.py",
    "body": "金额不能用浮点数。",
    "is_bot": None,
    "diff_hunk": "@@ -1,2 +1,2 @@\n import os\n-total = 0\n+total = float(price)",
    "replies": [{"author": "b", "body": "Done", "created_at": "2024-05-02T00:00:00Z"}],
    "outcome": {"author_said_done": True},
    "other": "ignored",
}


@pytest.fixture
def folder(tmp_path):
    return Settings(kb=str(tmp_path / "kb"))


@pytest.fixture
def kb(folder, tmp_path, monkeypatch):
    """Runs kb-builder in this process, which spares each call the imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CR_KB", folder.kb)

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def stored(settings, project):
    with open_writer(settings, project) as writer:
        return writer.entries()


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: gzip.compress(text.encode()), lambda t: t.encode("utf-16")]
)
def test_import_reads_threads_and_leaves_out_bots(kb, folder, tmp_path, save):
    rows = [ROW, {"id": "bot", "body": "Build failed", "is_bot": True}, {"id": "b", "body": "Why?"}]
    text = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (tmp_path / "threads").write_bytes(save(text))
    kb("import", "threads")
    [entry] = stored(folder, "team/shop")
    assert (entry.id, entry.mr, entry.text, entry.outcome) == ("7", 12, ROW["body"], "acted")
    assert entry.code == "import os\ntotal = float(price)"
    assert entry.created_at.isoformat() == "2024-05-01T00:00:00+00:00"
    assert [entry.id for entry in stored(folder, "local")] == ["b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"id": 1}', "body"), ('{"id": 1, "body": "x', "JSON"), ('{"kb_export": 2}', "kb_export")],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(kb, folder, tmp_path, line, cause):
    (tmp_path / "t.jsonl").write_text(f"{json.dumps(ROW)}\n\n{line}\n")
    with pytest.raises(UsageError, match=rf"t\.jsonl, line 3: .*{cause}"):
        kb("import", "t.jsonl")
    assert stored(folder, "team/shop") == []


def test_import_reads_back_an_export_whole(kb, folder, tmp_path, monkeypatch):
    spec = Entry(id="s", kind="spec", text="Refunds\u2028", title="API", keys=["/refunds"])
    with open_writer(folder, "p") as writer:
        writer.upsert([*history(concerns=["money"]), spec])
        writer.set_state("cursor", "2024")
    [lesson] = json.loads(kb("lessons", "--project", "p", "--json", "-"))
    kb("lessons", "pin", lesson["id"], "--project", "p")
    kb("export", "all.gz", "--project", "p")
    original = kb("export", "--project", "p")

    monkeypatch.setenv("CR_KB", str(tmp_path / "second"))
    with pytest.raises(KnowledgeError, match="no readable knowledge base"):
        kb("export", "--project", "p")
    kb("import", "all.gz")
    assert kb("export", "--project", "p") == original
    assert '"cursor": "2024"' in original
    assert f"{lesson['id']} [pinned]" in kb("lessons", "--project", "p")
    kb("import", "all.gz", "--project", "q")
    assert "cursor" not in kb("export", "--project", "q")


def test_curation_survives_rebuilds(kb, folder):
    def listed(*options):
        return json.loads(kb("lessons", "--json", "-", *options))

    write(folder, "local", history(concerns=["money", "timeout", "phone"]))
    ids = {concern_of(lesson["text"]): lesson["id"] for lesson in listed()}
    kb("lessons", "pin", ids["money"])
    kb("lessons", "edit", ids["money"], "Amounts are integers of cents.")
    kb("lessons", "mute", ids["timeout"])
    anchor = next(entry for entry in stored(folder, "local") if entry.id.startswith("pin")).keys[0]
    kb("forget", "--entry", anchor)
    code, comments, _ = CONCERNS["timeout"]
    write(folder, "local", [thread(50, comments[0], code)])

    first, second = listed()
    assert (first["text"], first["states"]) == (
        "Amounts are integers of cents.",
        ["pinned", "edited"],
    )
    assert concern_of(second["text"]) == "phone"
    assert search(folder, "local", CONCERNS["money"][0])[0].text == first["text"]
    assert "timeout" not in [concern_of(hit.text) for hit in search(folder, "local", code)]
    assert listed("--all")[-1]["states"] == ["muted"]
    kb("lessons", "reset", ids["timeout"])
    assert len(listed()) == 3
    with pytest.raises(UsageError, match="no lesson `nope`"):
        kb("lessons", "pin", "nope")


def test_a_model_may_reword_a_lesson_but_not_invent_one(kb, folder, model, monkeypatch):
    write(folder, "local", history(concerns=["money", "timeout", "phone"]))
    answers = {
        "timeout": "Give every request a timeout.",
        "precision": "Tabs are preferred in Makefiles.",
        "phone": "Mask phone numbers in the log with `mask_pii`.",
    }
    model.respond = lambda chat: {"rule": next(a for w, a in answers.items() if w in chat.prompt)}
    for name, value in model.env.items():
        monkeypatch.setenv(name, str(value))
    kb("lessons", "reword")
    texts = [lesson["text"] for lesson in json.loads(kb("lessons", "--json", "-"))]
    assert {concern_of(text) or text for text in texts} == {answers["timeout"], "money", "phone"}


def test_forget_takes_an_mr_an_author_or_a_named_project(kb, folder):
    write(folder, "p", [thread(1, "One"), thread(2, "Two", author="Kim"), thread(3, "Three")])
    kb("forget", "--project", "p", "--mr", 1, "--author", "@kim")
    assert json.loads(kb("stats", "--project", "p", "--json", "-"))["counts"] == {"thread": 1}
    for wrong in (["--all"], ["--project", "p"], ["--project", "p", "--author", " "]):
        with pytest.raises(UsageError):
            kb("forget", *wrong)
    kb("forget", "--project", "p", "--all")
    assert "own entries      none" in kb("stats", "--project", "p")


def test_no_import_undoes_a_forget_unasked(kb, folder):
    threads = [thread(1, "One"), thread(2, "Two", author="kim"), thread(3, "Three")]
    write(folder, "p", threads)
    kb("forget", "--project", "p", "--mr", 1)
    kb("export", "older.jsonl", "--project", "p")
    kb("forget", "--project", "p", "--author", "kim")

    kb("import", "older.jsonl")
    kb("import", "older.jsonl", "--project", "renamed")
    for project, left in {"p": ["Three"], "renamed": ["Two", "Three"]}.items():
        write(folder, project, threads)  # as a refresh that reads them again
        assert [entry.text for entry in stored(folder, project)] == left

    kb("import", "older.jsonl", "--revive")
    assert [entry.text for entry in stored(folder, "p")] == ["Two", "Three"]


def test_a_forgotten_shipped_seed_stays_out(kb, folder):
    kb("seed", "--project", "p")
    first, *others = stored(folder, "p")
    kb("forget", "--project", "p", "--entry", first.id)
    kb("seed", "--project", "p")
    assert stored(folder, "p") == others


@pytest.mark.parametrize(
    ("path", "line"), [("deploy/.env", "PIN=sunshine"), ("db.properties", "password = sunshine")]
)
def test_import_drops_secrets_that_only_the_path_reveals(kb, tmp_path, path, line):
    body = f"Use the vault.\n```suggestion\n{line}\n```"
    row = ROW | {"path": path, "diff_hunk": f"@@ -0,0 +1 @@\n+{line}", "body": body}
    (tmp_path / "t.jsonl").write_text(json.dumps(row))
    kb("import", "t.jsonl")
    exported = kb("export", "--project", ROW["project"])
    assert "Use the vault." in exported
    assert "sunshine" not in exported


@pytest.mark.parametrize("project", ["https://git.example.com/a/b", "git@host:a/b", "a/b.git"])
def test_a_clone_url_is_not_taken_for_a_project(kb, project):
    with pytest.raises(UsageError, match="not a project's path"):
        kb("seed", "--project", project)


def test_grant_needs_a_server(kb):
    with pytest.raises(UsageError, match="only a Milvus server"):
        kb("grant", "--project", "p")
