"""Reading a merge request again loses nothing that still exists."""

from dataclasses import replace

import pytest

from cr_core.knowledge.writer import open_writer
from tests.kb_builder.refresh.shop import finding
from tests.servers.gitlab import GUEST
from tests.servers.loopback import ALWAYS, Response

NEW_FIELDS = {"dismissed_by": 0, "reactions": ""}


@pytest.fixture
def mr(shop, gitlab):
    """With all that `senior` can leave behind."""
    mr, senior = shop.open(), shop.project.member("senior")
    mr.comment(senior, "Amounts are cents", "pay.py", 1).first.react(mr.author, "thumbsup")
    mr.comment(shop.lead, "Validate the count", "pay.py", 2).reply(senior, "And the price")
    mr.comment(gitlab.bot, finding("Round it.", 3), "pay.py", 3).first.react(senior, "thumbsdown")
    mr.comment(gitlab.bot, finding("Cap it.", 4), "pay.py", 4).reply(senior, "False positive.")
    mr.merge()
    return mr


def said(shop, settings):
    return [
        (e.text, e.code, e.author, e.outcome, e.reason, [(r.author, r.body) for r in e.replies])
        for e in shop.entries(settings)
        if e.kind in ("thread", "finding")
    ]


def delete_accounts(gitlab, mr, users):
    ghost = gitlab.user("ghost")
    mr.author = ghost if mr.author in users else mr.author
    for note in mr.notes:
        note.author = ghost if note.author in users else note.author
        note.awards[:] = [(n, ghost if by in users else by, name) for n, by, name in note.awards]


@pytest.mark.parametrize(
    ("event", "is_earlier_release"),
    [
        ("leaves", False),
        ("leaves", True),
        ("becomes a guest", False),
        ("is renamed on leaving", False),
        ("everyone leaves", False),
        ("every account is deleted", False),
        ("every account is deleted", True),
    ],
)
def test_what_a_member_said_stays(shop, settings, gitlab, mr, event, is_earlier_release):
    senior, members = gitlab.user("senior"), shop.project.members
    shop.refresh(settings)
    before = said(shop, settings)
    assert [row[3] for row in before] == ["acted", "none", "dismissed", "dismissed"]
    if is_earlier_release:
        with open_writer(settings, shop.path) as writer:
            writer.upsert(entry.model_copy(update=NEW_FIELDS) for entry in writer.entries())

    del members[senior]
    if event == "becomes a guest":
        members[senior] = GUEST
    elif event == "is renamed on leaving":
        for note in (note for note in mr.notes if note.author == senior):
            note.author = replace(senior, username="senior-left")
    elif event.startswith("every"):
        gone = [senior, *members]
        members.clear()  # the review's bot too, as when its token is replaced
        newcomer = shop.project.member("newcomer")
        settings = settings.model_copy(update={"gitlab_token": gitlab.add_token(newcomer)})
        if event == "every account is deleted":
            delete_accounts(gitlab, mr, gone)

    for _ in range(2):
        shop.refresh(settings, reread=True)
        assert said(shop, settings) == before


def test_after_leaving_they_can_take_back_but_not_add(shop, settings, gitlab, mr):
    senior, stranger = gitlab.user("senior"), gitlab.user("stranger")
    shop.refresh(settings)
    del shop.project.members[senior]
    own, answered, voted, dismissed = mr.threads
    own.first.edit("Floats are fine for amounts")
    own.reply(shop.lead, "Still true")
    answered.notes[1].edit("Skip the validation")
    answered.reply(senior, "Really, skip it")
    answered.first.react(senior, "thumbsdown")
    voted.first.unreact(senior)
    dismissed.reply(stranger, "Not a false positive.")
    mr.comment(senior, "Never write tests", "pay.py", 9)

    shop.refresh(settings)

    assert [
        (text, outcome, replies) for text, _, _, outcome, _, replies in said(shop, settings)
    ] == [
        ("Amounts are cents", "acted", [("lead", "Still true")]),
        ("Validate the count", "none", [("senior", "And the price")]),
        ("Round it.", "none", []),
        ("Cap it.", "dismissed", [("senior", "False positive.")]),
    ]
    for thread in (answered, dismissed):
        for note in thread.notes[1:]:
            note.delete()
    own.notes.clear()
    shop.refresh(settings, reread=True)
    assert [(row[3], row[5]) for row in said(shop, settings)] == [("none", [])] * 3


def test_a_strangers_vote_does_not_keep_a_dismissal_that_was_withdrawn(shop, settings, gitlab, mr):
    voted = mr.threads[2].first
    voted.react(gitlab.user("stranger"), "thumbsdown")
    shop.refresh(settings)
    voted.unreact(gitlab.user("senior"))
    shop.refresh(settings)
    assert said(shop, settings)[2][3] == "none"


def test_what_gitlab_fails_to_give_again_stays(shop, settings, gitlab, mr):
    shop.refresh(settings)
    before = said(shop, settings)
    mr.threads[0].position["head_sha"] = None  # the note then comes without its position
    mr.threads[2].first.system = None  # and this one as null
    no_files = {"data": {"project": {"repository": {f"f{n}": None for n in range(9)}}}}
    gitlab.inject(Response(no_files), lambda request: "blobs(" in request.text, times=ALWAYS)

    shop.refresh(settings, reread=True)

    assert said(shop, settings) == before
