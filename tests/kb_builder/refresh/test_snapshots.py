from datetime import UTC, datetime, timedelta

import pytest

from cr_core.errors import KnowledgeError, UsageError
from cr_core.gitlab import snapshots
from cr_core.gitlab.snapshots import PACKAGE
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.opener import Opener
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.store.scope_names import scope_name
from cr_core.knowledge.writer import open_writer
from kb_builder.refresh import gitlab as history
from kb_builder.refresh.each_project import OutOfTime
from kb_builder.refresh.run import RefreshOptions, refresh
from kb_builder.store.working import working_store
from tests.kb_builder.refresh.packages import (
    archive,
    marked,
    on_main,
    on_merge_request,
    put,
    taken,
    write,
)
from tests.kb_builder.refresh.shop import Shop
from tests.repos import Repo
from tests.servers.gitlab import MAINTAINER
from tests.servers.gitlab_packages import Pipeline, pipeline, registry
from tests.servers.loopback import ALWAYS, Response


def test_from_the_first_refresh_to_a_review(shop, gitlab, job):
    packages = registry(shop.project).packages
    for _ in range(3):
        shop.merge("Use Decimal for money, never float")
    shop.refresh(job(pipeline(shop.project)))
    assert [package.files[0].pipeline for package in packages] == [on_main(shop)]

    gitlab.requests.clear()
    shop.refresh(job(pipeline(shop.project), embedding_model="/no/such/model"))
    assert len(gitlab.requests) == 6 and len(packages) == 1

    shop.merge("Use Decimal for money, never float")
    shop.refresh(job(pipeline(shop.project)))
    gitlab.requests.clear()
    with open_knowledge(job(), shop.path) as knowledge:
        assert [hit.note for hit in knowledge.top_lessons(5)] == ["raised in 4 MRs, last in !4"]
        assert knowledge.facts().shared_counts["seed"] > 0
    assert len(gitlab.requests) == 2


def test_a_job_that_runs_out_of_time_publishes_what_it_read(shop, job, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 2)
    for name in ("one", "two", "three"):
        shop.merge(f"Concern {name}")
    started = (datetime.now(UTC) - timedelta(minutes=59)).isoformat()
    late = {"CI_JOB_TIMEOUT": "3600", "CI_JOB_STARTED_AT": started}

    def threads():
        with open_knowledge(job(), shop.path) as knowledge:
            return knowledge.facts().counts["thread"]

    with pytest.raises(OutOfTime) as stop:
        shop.refresh(job(pipeline(shop.project) | late))
    assert (stop.value.exit_code, threads()) == (3, 2)
    shop.refresh(job(pipeline(shop.project) | late))
    assert threads() == 3


def test_each_project_of_a_group_gets_only_its_own(shop, gitlab, job, owner, tmp_path):
    web = Shop(gitlab, Repo.create(tmp_path / "web"), "acme/web")
    web.project.member("owner", MAINTAINER)
    shop.merge("Concern of the shop")
    web.merge("Concern of the web")
    central = job(pipeline(shop.project), gitlab_token=gitlab.add_token(owner))

    refresh(central, [], ["acme"], RefreshOptions(None, False, frozenset()))

    for one, text in ((shop, "Concern of the shop"), (web, "Concern of the web")):
        with Opener().snapshot(job(), one.path) as folder:
            scopes = {path.name for path in folder.iterdir() if path.is_dir()}
            assert scopes == {scope_name(one.path), scope_name(SHARED)}
            assert one.texts(job(kb=str(folder))) == [text]


def test_old_snapshots_are_pruned_if_the_role_allows(shop, job, owner, caplog):
    packages = registry(shop.project).packages
    old = [marked(shop, str(n), job=on_main(shop)) for n in range(3)]
    other = marked(shop, "not ours", name=f"{PACKAGE}-tools", user=owner)

    write(job(pipeline(shop.project)), shop.path, "as a developer")
    assert len(packages) == 5 and "older snapshots were kept" in caplog.text

    write(job(pipeline(shop.project, user=owner)), shop.path, "as a maintainer")
    assert packages[:2] == [old[2], other] and len(packages) == 4

    marked(shop, "untrusted", job=on_merge_request(shop))

    write(job(pipeline(shop.project, user=owner)), shop.path, "forgotten", "forget")
    assert packages[0] == other and len(packages) == 2


def test_who_is_trusted(shop, gitlab, job, owner, tmp_path):
    assert taken(shop, job()) is None
    marked(shop, "nightly", job=on_main(shop), user=shop.lead)
    elsewhere = gitlab.add_project(Repo.create(tmp_path / "other"), "acme/other")
    for name, by in {
        "a merge request from a fork's main": {"job": on_merge_request(shop), "user": owner},
        "a branch": {"job": Pipeline(shop.project, "x", "refs/heads/x"), "user": owner},
        "a tag": {"job": Pipeline(shop.project, "main", "refs/tags/main"), "user": owner},
        "another project": {"job": Pipeline(elsewhere, "main", "refs/heads/main"), "user": owner},
        "the review's own token": {"user": gitlab.bot},
        "a former member": {"user": gitlab.user("gone")},
        "a deploy token": {},
        "a similar name": {"name": f"{PACKAGE}2", "user": owner},
    }.items():
        marked(shop, name, **by)
        assert taken(shop, job()) == "nightly"
    for number in range(25):
        marked(shop, f"flood {number}", job=on_merge_request(shop))
    assert taken(shop, job()) == "nightly"

    marked(shop, "operator", user=owner)
    assert taken(shop, job()) == "operator"
    registry(shop.project).names_creators = False
    assert taken(shop, job()) == "nightly"


@pytest.mark.parametrize("publisher", ["pipeline", "operator"])
def test_a_file_added_later_neither_replaces_nor_hides_a_snapshot(shop, job, owner, publisher):
    marked(shop, "older", job=on_main(shop))
    newest = marked(
        shop, "newest", user=owner, job=on_main(shop) if publisher == "pipeline" else None
    )
    add = registry(shop.project).upload

    add(PACKAGE, newest.version, "extra.txt", b"", job=on_merge_request(shop))
    assert taken(shop, job()) == "newest"

    forged = archive({"mark": "forged"})
    add(PACKAGE, newest.version, "knowledge.zip", forged, job=on_merge_request(shop))
    with pytest.raises(KnowledgeError, match="checksum"):
        taken(shop, job())


def test_unpacking_stays_in_its_folder_and_limits(shop, job, tmp_path, monkeypatch):
    outside = tmp_path / "outside"
    put(shop, archive({"../up": "", str(outside): "", "mark": "x" * 10_000}), job=on_main(shop))
    with Opener().snapshot(job(), shop.path) as folder:
        assert list(folder.parent.iterdir()) == [folder] and not outside.exists()
    monkeypatch.setattr(snapshots, "MAX_BYTES", 5000)
    with pytest.raises(KnowledgeError, match="cannot unpack"):
        taken(shop, job())


def test_a_download_that_breaks_off_starts_again(shop, gitlab, job):
    marked(shop, "nightly", job=on_main(shop))
    gitlab.inject(Response(b"PK", headers={"Content-Length": 999, "Connection": "close"}), ".*zip")
    assert taken(shop, job()) == "nightly"


def test_a_cached_archive_is_checked_before_use(shop, gitlab, job):
    marked(shop, "nightly", job=on_main(shop))
    settings = job()
    assert [taken(shop, settings), taken(shop, settings)] == ["nightly"] * 2
    assert len(gitlab.sent("GET")) == 1
    (cached,) = settings.cache_dir.glob("snapshots/*/*")
    cached.write_bytes(archive({"mark": "damaged"}))
    assert taken(shop, settings) == "nightly"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda shop, gitlab: gitlab.inject("404", "GET .*zip", times=ALWAYS), "cannot download"),
        (lambda shop, gitlab: gitlab.inject(Response(b"PK"), "GET .*zip"), "checksum"),
        (lambda shop, gitlab: put(shop, b"text", job=on_main(shop)), "cannot unpack"),
        (lambda shop, gitlab: put(shop, b"", format=2, job=on_main(shop)), "later release"),
        (lambda shop, gitlab: setattr(shop.project, "default_branch", "next"), "none that can"),
    ],
)
def test_a_refresh_never_starts_from_empty(shop, gitlab, job, damage, cause):
    shop.merge("Validate the count")
    marked(shop, "nightly", job=on_main(shop))
    damage(shop, gitlab)
    with pytest.raises(KnowledgeError, match=cause):
        shop.refresh(job(pipeline(shop.project)))
    assert not gitlab.writes


def test_an_unreadable_registry_is_not_an_empty_one(shop, gitlab, job):
    registry(shop.project).enabled = False
    assert taken(shop, job()) is None
    with pytest.raises(UsageError, match="package registry"):
        shop.refresh(job(pipeline(shop.project)))


def test_only_those_whom_reviews_trust_may_write(shop, gitlab, job):
    with pytest.raises(UsageError, match="Maintainer"):
        write(job(), shop.path, "a developer's token")
    with pytest.raises(UsageError, match="default branch"):
        write(job(pipeline(shop.project, "feature")), shop.path, "unmerged")
    with pytest.raises(UsageError, match="another project's entries"):
        write(job(pipeline(shop.project)), shop.path, "foreign", scope="acme/web")
    write(job(), shop.path, "private", "read")
    assert not gitlab.writes


def test_the_slower_of_two_writers_loses_nothing_of_the_other(shop, job):
    with pytest.raises(KnowledgeError, match="meanwhile"):  # noqa: SIM117
        with working_store(job(pipeline(shop.project)), shop.path) as store:
            with open_writer(store, shop.path) as writer:
                writer.set_state("slow", "yes")
            faster = marked(shop, "faster", job=on_main(shop))
    assert registry(shop.project).packages == [faster]


def test_an_upload_whose_answer_is_lost_counts_once(shop, gitlab, job):
    registry(shop.project).allows_duplicates = False
    gitlab.inject("502-after", "PUT")
    write(job(pipeline(shop.project)), shop.path, "Use Decimal")
    assert [len(package.files) for package in registry(shop.project).packages] == [1]


@pytest.mark.parametrize(("setting", "rules"), [("", ["Always use Decimal."]), ("false", [])])
def test_a_local_review_with_credentials_gets_the_teams_playbook(
    cli, shop, gitlab, job, model, tmp_path, setting, rules
):
    write(job(pipeline(shop.project)), shop.path, "Always use Decimal.")
    local = Repo.create(tmp_path / "local")
    local.commit({"a.py": "x = 0\n"})
    local.write({"a.py": "x = float(text)\n"})
    env = gitlab.env | model.env | {"CR_KB": "", "CR_KB_SNAPSHOTS": setting}
    run = cli("cr-job", "review", "--project", shop.path, cwd=local.path, env=env)
    assert run.returncode == 0
    assert [rule for chat in model.asked("Breaches") for rule in chat.conventions] == rules
