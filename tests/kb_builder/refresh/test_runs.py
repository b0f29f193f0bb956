from datetime import UTC, datetime, timedelta

import pytest

from cr_core.errors import GitLabError
from cr_core.gitlab.client import GitLab
from kb_builder.refresh import gitlab as history
from tests.kb_builder.refresh.shop import Shop
from tests.repos import Repo
from tests.servers.gitlab import GUEST
from tests.servers.loopback import ALWAYS, Response


def lists_merge_requests(request):
    return "mergeRequests(" in request.text


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 2)


def test_nothing_new_takes_three_requests_and_no_model(shop, settings, gitlab, capsys):
    shop.merge("Validate the count")
    shop.refresh(settings)
    gitlab.requests.clear()

    shop.refresh(settings.model_copy(update={"embedding_model": "/no/such/model"}))

    assert len(gitlab.requests) == 3
    assert capsys.readouterr().out.splitlines() == [
        "acme/shop/api: 1 merge requests read; entries: 3 added, 0 updated, 0 unchanged, 0 removed",
        "acme/shop/api: nothing new",
    ]


def test_edits_and_deletions_follow_when_the_merge_request_is_seen_again(shop, settings):
    mr = shop.merge("Validate the count", "Rename the total", "Log the price")
    shop.merge("Another merge request")
    shop.refresh(settings)
    shop.project.server.clock += timedelta(minutes=2)
    mr.threads[0].first.delete()
    mr.threads[0].first.edit("Call it subtotal")

    shop.refresh(settings)

    assert shop.texts(settings) == ["Another merge request", "Call it subtotal", "Log the price"]


def test_a_note_that_leaves_the_update_time_alone_is_not_missed(shop, settings, gitlab):
    gitlab.clock = None
    mr = shop.merge("Validate the count")
    shop.refresh(settings)
    gitlab.requests.clear()
    shop.refresh(settings)
    assert len(gitlab.requests) == 3

    updated = mr.updated_at
    mr.comment(shop.lead, "Written within a minute of merging", "pay.py", 2)
    mr.updated_at = updated
    shop.refresh(settings)

    assert "Written within a minute of merging" in shop.texts(settings)


def test_since(shop, settings, gitlab):
    now = datetime.now(UTC)
    for days in (400, 200, 20):
        gitlab.clock = now - timedelta(days=days)
        shop.merge(f"Written {days} days ago")
    shop.project.mrs[0].touch()

    def after(**options):
        shop.refresh(settings, **options)
        return sorted(int(text.split()[1]) for text in shop.texts(settings))

    assert after(since=now - timedelta(days=100)) == [20]
    assert after() == [20]
    assert after(since=now - timedelta(days=500)) == [20, 200, 400]
    settings = settings.model_copy(update={"kb": settings.kb + "2"})
    assert after() == [20, 200]


def test_a_merge_request_that_moves_during_the_scan_hides_none(shop, settings, gitlab, small_pages):
    mrs = [shop.merge(f"Concern {name}") for name in ("one", "two", "three", "four", "five")]
    gitlab.clock += timedelta(minutes=2)
    gitlab.inject(
        lambda _: mrs[0].threads[0].first.edit("Concern six"), lists_merge_requests, nth=2
    )

    shop.refresh(settings)

    assert shop.texts(settings) == [f"Concern {n}" for n in ("five", "four", "six", "three", "two")]


def test_many_discussions_are_read_in_few_requests(shop, settings, gitlab):
    mr = shop.project.open_mr({f"f{n}.py": f"x = {n}\n" for n in range(45)})
    for n in range(230):
        mr.comment(shop.lead, f"Rename variable {n}", f"f{n % 45}.py", 1)
    mr.merge()

    shop.refresh(settings)

    threads = shop.entries(settings, "thread")
    assert {(e.text, e.code) for e in threads} == {
        (f"Rename variable {n}", f"x = {n % 45}") for n in range(230)
    }
    assert len(gitlab.requests) == 3 + 3 + 1 + 1  # discussions, files, a member, unmerged MRs


def test_rate_limits_and_timeouts_are_weathered(shop, settings, gitlab):
    shop.merge("Validate the count")
    timeout = Response({"errors": [{"message": "Timeout on MergeRequest.diffStats"}]})
    gitlab.inject("429", retry_after=1)
    gitlab.inject(
        timeout, lambda request: request.json.get("variables", {}).get("size") == 25, nth=2
    )

    shop.refresh(settings)

    assert shop.texts(settings) == ["Validate the count"]
    assert gitlab.requests[1].time - gitlab.requests[0].time >= 1


def test_a_damaged_record_or_an_unreadable_batch_blocks_nothing(shop, settings, gitlab):
    mr = shop.merge("Validate the count", "Imported without a commit")
    mr.threads[1].position["head_sha"] = None
    failure = Response({"errors": [{"message": "Internal server error"}]})
    gitlab.inject(failure, lambda request: "blobs(" in request.text, times=ALWAYS)

    shop.refresh(settings)

    assert {entry.text: entry.code for entry in shop.entries(settings, "thread")} == {
        "Validate the count": "total_1 = price_1 * count",
        "Imported without a commit": "",
    }


def test_a_failure_keeps_the_pages_before_it(shop, settings, gitlab, small_pages, capsys):
    for name in ("one", "two", "three"):
        shop.merge(f"Concern {name}")
    gitlab.inject("403", lists_merge_requests, nth=2, times=ALWAYS)
    with pytest.raises(GitLabError, match="403"):
        shop.refresh(settings)
    assert shop.texts(settings) == ["Concern one", "Concern two"]

    gitlab.clear_faults()
    shop.refresh(settings)

    assert len(shop.texts(settings)) == 3
    assert "1 merge requests read" in capsys.readouterr().out.splitlines()[-1]


def test_a_group_keeps_its_projects_apart_and_outlives_one_failure(
    shop, settings, gitlab, cli, tmp_path
):
    def other(path):
        made = Shop(gitlab, Repo.create(tmp_path / path), path)
        made.merge(f"Concern of {path}")
        return made

    web, archived, outside = other("acme/web"), other("acme/old"), other("rival/web")
    archived.project.archived = True
    other("acme/broken")
    shop.merge("Concern of the shop")
    gitlab.inject("403", lambda request: "acme/broken" in request.text, times=ALWAYS)

    result = cli(
        "kb-builder", "refresh", "--group", "acme", env=gitlab.env | {"CR_KB": settings.kb}
    )

    assert result.returncode == 3 and "1 of 3 projects failed: acme/broken" in result.stderr
    assert shop.texts(settings) == ["Concern of the shop"]
    assert web.texts(settings) == ["Concern of acme/web"]
    assert not archived.entries(settings) and not outside.entries(settings)


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--project", "acme/nope"], {}, "no project acme/nope"),
        (["--project", "acme/shop/api"], {}, "whose merge requests the token may read"),
        (["--group", "nope"], {}, "no group nope"),
        (["--since", "2999-01-01"], {}, "is in the future"),
        (["--since", "03/04/2025"], {}, "is ambiguous: write 2025-03-04 or 2025-04-03"),
        ([], {"CR_GITLAB_TOKEN": "glpat-expired"}, "refused the token"),
    ],
)
def test_wrong_usage(shop, settings, gitlab, cli, arguments, env, cause):
    shop.project.members[gitlab.bot] = GUEST
    result = cli("kb-builder", "refresh", *arguments, env=gitlab.env | {"CR_KB": settings.kb} | env)
    assert result.returncode == 2 and cause in result.stderr


def test_the_server_rejects_what_an_older_gitlab_would(shop, settings):
    newer = """{ project(fullPath: "acme/shop/api") { mergeRequests { nodes {
        discussions { nodes { truncatedDiffLines { text } } } } } } }"""
    with pytest.raises(GitLabError, match="truncatedDiffLines"):
        GitLab(settings).graphql(newer)
    costly = " ".join(f'b{n}: blobs(paths: ["a"]) {{ nodes {{ rawTextBlob }} }}' for n in range(30))
    with pytest.raises(GitLabError, match="complexity"):
        GitLab(settings).graphql(f'{{ project(fullPath: "a") {{ repository {{ {costly} }} }} }}')
