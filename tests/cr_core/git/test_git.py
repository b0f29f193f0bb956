import os

import pytest

from cr_core.errors import GitError, UsageError
from cr_core.git.diff import parse_patch
from cr_core.git.project import current_project
from cr_core.git.repository import Repository
from cr_core.git.trees import GitTree, WorkTree
from cr_core.settings import load_settings
from tests.repos import Repo


def use_everything(root):
    repository = Repository.containing(root)
    head = repository.commit("HEAD")
    return (
        repository.diff(head),
        repository.diff("HEAD^", head),
        repository.text("write-tree"),
        repository.text("log", "--format=%B"),
        GitTree(repository, head).grep(("-e", "x"), (), 10),
        WorkTree(root).grep(("-e", "x"), (), 10),
        GitTree(repository, head).read("a.py"),
    )


@pytest.fixture
def checkout(repo):
    repo.commit({"a.py": "x = 1\n\n" * 9, "b.py": "", "c.bin": b"\0", ".gitattributes": ""})
    repo.commit({"a.py": "x = 1\n\n" * 9 + "x = 2\n"}, "订单")
    repo.write({"b.py": "x\n"})
    return repo


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a file called `sprung`."""
    program = tmp_path / "trap"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/sprung\nexit 1\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize(
    "key",
    [
        "core.fsmonitor", "core.pager", "diff.external", "diff.t=1.command", "diff.t=1.textconv",
        "filter.t=1.clean", "filter.t=1.process",
    ],
)  # fmt: skip
def test_nothing_that_the_checkout_configures_is_run(checkout, trap, key):
    checkout.write({".gitattributes": "*.py diff=t=1 filter=t=1\n"})
    expected = use_everything(checkout.path)
    checkout.git("config", "--file", ".git/more", key, str(trap))
    checkout.git("config", "include.path", "more")
    checkout.git("config", "filter.t=1.required", "true")
    (checkout.path / ".git/hooks").mkdir()
    (checkout.path / ".git/hooks/post-index-change").symlink_to(trap)
    assert use_everything(checkout.path) == expected
    assert not trap.with_name("sprung").exists()


def test_nothing_that_a_submodule_configures_is_run(checkout, trap):
    inner = Repo.create(checkout.path / "inner")
    inner.commit({"a": "1", ".gitattributes": "* filter=t"})
    checkout.commit()
    inner.git("config", "filter.t.clean", str(trap))
    inner.write({"a": "2"})
    assert use_everything(checkout.path)[0] == ""
    assert not trap.with_name("sprung").exists()


def test_fetching_deepens_a_shallow_clone_without_running_its_programs(checkout, trap, tmp_path):
    base, clone = checkout.sha("HEAD^"), checkout.clone(tmp_path / "ci", depth=1)
    for key in ("remote.origin.uploadpack", "core.alternateRefsCommand"):
        clone.git("config", key, str(trap))
    repository = Repository(clone.path)
    assert repository.find_commit(base) is None
    repository.fetch([base])
    assert [file.path for file in parse_patch(repository.diff(base, "HEAD"))] == ["a.py"]
    assert not trap.with_name("sprung").exists()


@pytest.mark.parametrize("key", ["credential.helper", "core.askPass", "core.sshCommand", "ext"])
def test_a_remote_cannot_be_used_to_run_a_program(checkout, trap, gitlab, key):
    gitlab.inject("401", times=9)
    urls = {"ext": f"ext::{trap}", "core.sshCommand": gitlab.url.replace("http", "ssh") + "/x"}
    if key == "core.sshCommand":
        gitlab.stop()
    checkout.git("remote", "add", "origin", urls.get(key, gitlab.url + "/x.git"))
    checkout.git(
        "config", *(("protocol.ext.allow", "always") if key == "ext" else (key, str(trap)))
    )
    with pytest.raises(GitError):
        Repository(checkout.path).fetch(["1" * 40])
    assert not trap.with_name("sprung").exists()


def test_a_users_preferences_do_not_change_what_is_parsed(checkout, monkeypatch):
    expected = use_everything(checkout.path)
    preferences = (
        "diff.noprefix=true diff.mnemonicPrefix=true diff.context=9 diff.orderFile=missing "
        "diff.suppressBlankEmpty=true color.ui=always grep.lineNumber=true grep.column=true "
        "i18n.logOutputEncoding=GBK submodule.recurse=true"
    )
    for preference in preferences.split():
        checkout.git("config", *preference.split("="))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    assert use_everything(checkout.path) == expected


def test_touched_files_are_no_change_and_the_index_is_left_alone(checkout):
    index = (checkout.path / ".git/index").read_bytes()
    for name in ("a.py", "c.bin"):
        os.utime(checkout.path / name, (1, 1))
    assert [file.path for file in parse_patch(Repository(checkout.path).diff("HEAD"))] == ["b.py"]
    assert (checkout.path / ".git/index").read_bytes() == index


def test_a_checkout_of_another_user(checkout, monkeypatch):
    expected = use_everything(checkout.path)
    if os.geteuid() == 0:
        for path in (checkout.path, *checkout.path.rglob("*")):
            os.chown(path, 12345, 12345)
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert not checkout.find("HEAD")
    assert use_everything(checkout.path) == expected


def test_trees_read_odd_paths_and_nothing_outside(repo, tmp_path):
    files = {"a": b"1", "a\r": b"2", "new\nline": b"3", "dir/订 单": b"4\n", "empty": b""}
    repo.commit(files)
    (tmp_path / "outside").write_text("private")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    (repo.path / "up").symlink_to(tmp_path)
    absent = ["dir", "../outside", str(tmp_path / "outside"), "link", "up/outside", ".git/config"]
    absent += ["no\nne", "x" * 5000, "nul\0", ""]
    for tree in (GitTree(Repository(repo.path), "HEAD"), WorkTree(repo.path)):
        tree.preload([*files, *absent])
        assert {path: tree.read_bytes(path) for path in files} == files
        assert [path for path in absent if tree.read_bytes(path) is not None] == []
        assert (tree.files_under("dir"), tree.files_under("none")) == (["dir/订 单"], [])


def test_a_ref_is_never_an_option(checkout):
    with pytest.raises(UsageError, match="not a commit"):
        Repository(checkout.path).commit("--all")


@pytest.mark.parametrize(
    ("remote", "project"),
    [
        ("git@example.com:acme/shop/api.git", "acme/shop/api"),
        ("ssh://git@example.com:2222/acme/api.git", "acme/api"),
        ("https://me@example.com/git/acme/api/", "acme/api"),
        ("/srv/api.git", "local"),
    ],
)
def test_the_project_is_the_remotes_path(repo, monkeypatch, remote, project):
    repo.git("remote", "add", "origin", remote)
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("CR_GITLAB_URL", "https://example.com/git")
    assert current_project(load_settings()) == project
