import json
import shutil

import pytest

from cr_core.errors import UsageError
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.settings import Settings
from kb_builder.commands.export import export
from kb_builder.commands.forget import forget
from kb_builder.commands.import_ import import_
from kb_builder.commands.learn import learn
from kb_builder.commands.reindex import reindex
from kb_builder.commands.report import report
from kb_builder.commands.search import search
from kb_builder.commands.stats import stats
from kb_builder.refresh.run import RefreshOptions, refresh
from kb_builder.store.projects import stored_projects
from tests.cr_core.knowledge.conftest import grpc_url  # noqa: F401
from tests.cr_core.knowledge.samples import patch, thread, write
from tests.kb_builder.refresh.conftest import job, settings, shop  # noqa: F401

PROJECTS = ["Acme/pay-api", "acme/shop/web_ui.v2"]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("projects") / "kb"
    for project in (*PROJECTS, "acme/*"):
        write(Settings(kb=str(folder)), project, [thread(1, "Close the cursor")])
    return folder


@pytest.fixture
def store(filled, tmp_path, monkeypatch):
    monkeypatch.setenv("CR_KB", str(shutil.copytree(filled, tmp_path / "kb")))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "kb"


def test_stats_lists_the_projects(store, tmp_path, capsys):
    stats()
    shown = capsys.readouterr().out
    assert all(project in shown for project in PROJECTS) and "acme/*" not in shown
    stats(json=tmp_path / "stats.json", group=["acme/shop"])
    [row] = json.loads((tmp_path / "stats.json").read_text())["projects"]
    assert (row["project"], row["counts"]) == (PROJECTS[1], {"thread": 1})


def test_a_store_that_recorded_no_paths_lists_them_too(store):
    for mark in store.glob("*.indexed"):
        mark.write_text("")
    (store / f"{scope_name(PROJECTS[0])}.indexed").unlink()
    assert stored_projects(Settings()) == [project.lower() for project in PROJECTS]


def test_a_server_lists_them(grpc_url):  # noqa: F811
    write(Settings(kb=grpc_url), "Listed/中文--path", [thread(1, "Close the cursor")])
    assert "Listed/中文--path" in stored_projects(Settings(kb=grpc_url))


@pytest.mark.parametrize("typo", ["acme/pay-aip", "pay-api"])
def test_a_mistyped_project_suggests_the_nearest_and_leaves_nothing(store, tmp_path, typo):
    (tmp_path / "a.diff").write_text(patch("x = 1"))
    before = sorted(store.iterdir())
    for command, arguments in (
        *((command, {}) for command in (stats, report, export, reindex, learn)),
        (forget, {"everything": True}),
        (search, {"diff": tmp_path / "a.diff"}),
    ):
        with pytest.raises(UsageError, match=rf"no project {typo}; did you mean Acme/pay-api\?"):
            command(project=typo, **arguments)
    assert sorted(store.iterdir()) == before


def test_a_command_that_starts_a_project_only_warns(store, tmp_path, caplog):
    (tmp_path / "old.jsonl").write_text('{"id": "1", "body": "Close the cursor"}\n')
    import_(tmp_path / "old.jsonl", project="acme/pay-api2")
    assert "did you mean Acme/pay-api?" in caplog.text
    assert "acme/pay-api2" in stored_projects(Settings())


def test_gitlab_suggests_its_own(shop, settings, job):  # noqa: F811
    options = RefreshOptions(None, False, frozenset())
    for store in (settings, job()):
        with pytest.raises(UsageError, match=r"did you mean acme/shop/api\?"):
            refresh(store, ["acme/shop/aip"], [], options)
    with pytest.raises(UsageError, match=r"did you mean acme/shop\?"):
        refresh(settings, [], ["acme/shpo"], options)
