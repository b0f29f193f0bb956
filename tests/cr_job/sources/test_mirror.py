"""The service's mirrors, fetched by real git over HTTP."""

import base64
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cr_core.errors import GitError
from cr_core.git.attributes import Attributes
from cr_core.git.trees import GitTree
from cr_core.settings import Pipeline, Settings
from cr_job.context.search import can_search
from cr_job.sources import mirror as module
from cr_job.sources.mirror import Mirrors
from tests.repos import Repo
from tests.servers.gitlab import GitLabServer
from tests.servers.gitlab_git import GIT
from tests.servers.loopback import ALWAYS, Response, Server
from tests.servers.proxy import Proxy, as_remote

PACK = "POST .*git-upload-pack"


@pytest.fixture
def mr(gitlab, repo):
    repo.commit({"a.py": "x = 1\n", "lib/b.py": "y = 1\n", ".gitattributes": "lib/* mark\n"})
    return gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})


@pytest.fixture
def make(gitlab, tmp_path):
    def make(max_bytes=10**9, **fields):
        settings = Settings(**{"gitlab_url": gitlab.url, "gitlab_token": gitlab.token} | fields)
        return Mirrors(settings, tmp_path / "mirrors", max_bytes)

    return make


def read(mirrors, mr, path="a.py"):
    with mirrors.using(mr.project.id, mr.project.path) as repository:
        repository.fetch([mr.versions[-1].base, mr.head])
        return GitTree(repository, mr.head).read(path)


def folders(mirrors):
    return [path for path in mirrors.folder.iterdir() if path.is_dir()]


def with_noise(gitlab, tmp_path, name, size):
    repo = Repo.create(tmp_path / name)
    repo.commit({"noise": random.Random(name).randbytes(size)})
    return gitlab.add_project(repo, f"acme/{name}").open_mr({"a.py": name})


def test_only_new_commits_are_fetched_and_the_token_is_stored_nowhere(gitlab, mr, make):
    mirrors = make()
    with mirrors.using(mr.project.id, mr.project.path):
        assert not (gitlab.requests or mirrors.folder.exists())
    assert read(mirrors, mr) == "x = 2\n"
    gitlab.requests.clear()
    assert read(make(), mr) == "x = 2\n" and not gitlab.requests
    mr.push({"a.py": "x = 3\n"})
    assert read(mirrors, mr) == "x = 3\n" and len(gitlab.requests) <= 3
    stored = b"".join(path.read_bytes() for path in mirrors.folder.rglob("*") if path.is_file())
    login = base64.b64encode(f"cr-job:{gitlab.token}".encode())
    assert gitlab.token.encode() not in stored and login not in stored


def test_all_that_a_review_asks_of_git_works(mr, make):
    base = mr.versions[-1].base
    with make().using(mr.project.id, mr.project.path) as repository:
        repository.fetch([base, mr.head])
        tree = GitTree(repository, mr.head)
        assert tree.files_under("lib") == ["lib/b.py"] and can_search(tree)
        assert tree.grep(("-l", "-e", "y ="), (":(glob)**/*.py",), 10) == b"lib/b.py\0"
        assert Attributes(tree, ["mark"]).of("lib/b.py") == {"mark": "set"}
        assert "+x = 2" in repository.diff(base, mr.head)


def test_a_forks_commits_come_from_the_target_even_once_renamed(gitlab, mr, make, tmp_path):
    mirrors, project = make(), mr.project
    read(mirrors, mr)
    forked = project.open_mr({"a.py": "forked\n"}, fork=project.fork(tmp_path / "fork"))
    project.rename("acme/other/name")
    assert read(mirrors, forked) == "forked\n" and len(folders(mirrors)) == 1


def test_several_merge_requests_at_once(mr, make):
    mirrors, texts = make(), [f"x = {n}0\n" for n in range(6)]
    mrs = [mr.project.open_mr({"a.py": text}) for text in texts]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda one: read(mirrors, one), mrs)) == texts
    assert len(folders(mirrors)) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda root: next(root.glob("objects/pack/*.pack")).unlink(),
        lambda root: (root / "shallow.lock").touch(),
        lambda root: (root / "HEAD").unlink(),
        lambda root: (root / "seal").write_bytes(b"\xff"),
    ],
)
def test_a_damaged_mirror_is_replaced(mr, make, damage):
    mirrors = make()
    read(mirrors, mr)
    damage(*(old := folders(mirrors)))
    mr.push({"a.py": "x = 3\n"})
    assert read(mirrors, mr, "lib/b.py") == "y = 1\n"
    assert len(folders(mirrors)) == 1 and folders(mirrors) != old


def test_damage_that_leaves_no_trace_costs_one_review(mr, make):
    mirrors = make()
    read(mirrors, mr)
    pack = next(mirrors.folder.glob("*/objects/pack/*.pack"))
    status, content = pack.stat(), pack.read_bytes()
    pack.chmod(0o600)
    pack.write_bytes(content[:12] + bytes(len(content) - 32) + content[-20:])
    os.utime(pack, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(GitError):
        read(mirrors, mr)
    assert read(mirrors, mr) == "x = 2\n"


def test_a_process_killed_in_a_fetch_leaves_nothing_in_the_way(gitlab, mr, make):
    mirrors, asked, killed = make(), threading.Event(), threading.Event()
    gitlab.inject(lambda _: (asked.set(), killed.wait(30), "reset")[-1], PACK)
    code = f"""
from pathlib import Path
from cr_core.settings import Settings
from cr_job.sources.mirror import Mirrors
settings = Settings(gitlab_url="{gitlab.url}", gitlab_token="{gitlab.token}")
mirrors = Mirrors(settings, Path("{mirrors.folder}"), 10**9)
with mirrors.using({mr.project.id}, "{mr.project.path}") as repository:
    repository.fetch(["{mr.head}"])
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        assert asked.wait(30)
        process.kill()
    (abandoned,) = folders(mirrors)  # its git lives on, and may yet write there
    assert read(mirrors, mr) == "x = 2\n" and not abandoned.exists()
    killed.set()


def test_a_stalled_fetch_is_given_up(gitlab, mr, make):
    gitlab.inject("hang", PACK)
    with pytest.raises(GitError, match="got nothing for"):
        read(make(gitlab_timeout=0.3), mr)
    assert read(make(), mr) == "x = 2\n"


def test_a_refused_fetch_keeps_what_is_there(gitlab, mr, make):
    mirrors = make()
    read(mirrors, mr)
    kept = folders(mirrors)
    mr.push({"a.py": "x = 3\n"})
    gitlab.inject("403", GIT)
    with pytest.raises(GitError, match="403"):
        read(mirrors, mr)
    assert read(mirrors, mr) == "x = 3\n" and folders(mirrors) == kept


def test_a_refused_token_is_explained(gitlab, mr, make):
    with pytest.raises(GitError, match="read_repository"):
        read(make(gitlab_token=gitlab.add_token(scopes=("read_api",))), mr)


def test_no_other_server_is_asked(gitlab, mr, make, monkeypatch, tmp_path):
    with Server() as other:
        moved = f"{other.origin}/a/b.git/info/refs?service=git-upload-pack"
        gitlab.inject(Response(b"", 302, {"Location": moved}), GIT, times=ALWAYS)
        (tmp_path / "config").write_text(f'[url "{other.origin}"]\ninsteadOf = {gitlab.url}\n')
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
        with pytest.raises(GitError, match="302"):
            read(make(), mr)
    assert not other.requests


@pytest.mark.parametrize("path", ["a/../b", "@127.0.0.1/a", "a/b?c", "/a/b", "a/b\n", "a"])
def test_what_is_no_projects_path_is_refused(gitlab, mr, make, path):
    with make().using(1, path) as repository, pytest.raises(GitError, match="not a project's"):
        repository.fetch([mr.head])
    assert not gitlab.requests


@pytest.mark.parametrize("trusted_by", ["the runner", "SSL_CERT_FILE", None])
def test_a_private_authority_behind_a_proxy(repo, tmp_path, make, monkeypatch, trusted_by):
    repo.commit({"a.py": "x = 1\n"})
    with GitLabServer("/git", tls=tmp_path / "tls") as gitlab, Proxy(gitlab) as proxy:
        mr = gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})
        monkeypatch.setenv("https_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "unrelated.example")
        if trusted_by == "SSL_CERT_FILE":
            monkeypatch.setenv(trusted_by, str(gitlab.ca_file))
        ci = Pipeline(server_tls_ca_file=gitlab.ca_file if trusted_by == "the runner" else None)
        mirrors = make(gitlab_url=as_remote(gitlab.url), gitlab_token=gitlab.token, ci=ci)
        if trusted_by:
            assert read(mirrors, mr) == "x = 2\n" and proxy.opened
        else:
            with pytest.raises(GitError, match="certificate"):
                read(mirrors, mr)


def test_the_least_recently_used_goes_but_never_one_in_use(gitlab, make, tmp_path):
    one, two, three, four = (with_noise(gitlab, tmp_path, f"p{n}", 100_000) for n in range(4))
    mirrors = make(350_000)
    with mirrors.using(one.project.id, one.project.path) as repository:
        repository.fetch([one.head])
        for mr in (two, three, two, four):
            read(mirrors, mr)
        assert GitTree(repository, one.head).read("a.py") == "p0"
    assert {int(path.stem) for path in folders(mirrors)} == {
        mr.project.id for mr in (one, two, four)
    }
    assert mirrors.size() <= 350_000


def test_a_repository_over_the_limit_is_tried_once_and_displaces_none(gitlab, mr, make, tmp_path):
    mirrors, large = make(50_000), with_noise(gitlab, tmp_path, "large", 100_000)
    read(mirrors, mr)
    for _ in range(2):
        gitlab.requests.clear()
        with pytest.raises(GitError, match="over the limit"):
            read(mirrors, large)
    assert not gitlab.requests
    assert [int(path.stem) for path in folders(mirrors)] == [mr.project.id]


def test_packs_do_not_pile_up_even_while_it_is_read(gitlab, mr, make, monkeypatch):
    monkeypatch.setattr(module, "MAX_PACKS", 3)
    monkeypatch.setattr(module, "KEPT_COMMITS", 2)
    mirrors, first = make(), mr.head
    with mirrors.using(mr.project.id, mr.project.path) as repository:
        repository.fetch([first])
        for number in range(7):
            mr.push({"a.py": f"x = {number}0\n"})
            read(mirrors, mr)
        assert GitTree(repository, first).read("a.py") == "x = 2\n"
    (root,) = folders(mirrors)
    assert len(list(root.glob("objects/pack/*.pack"))) <= 3
    gitlab.requests.clear()
    assert read(mirrors, mr) == "x = 60\n" and not gitlab.requests
