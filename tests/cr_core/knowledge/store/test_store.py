"""What holds for a folder and for a server alike."""

import os
import random

import pytest

from cr_core.errors import KnowledgeError, UsageError
from cr_core.git.diff import parse_patch
from cr_core.knowledge.build.forgotten import mark
from cr_core.knowledge.entry import MAX_TEXT_BYTES, SHARED, Entry, Reply
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import Changes, open_writer
from cr_core.settings import Settings
from kb_builder.store.grants import grant_reading
from tests.cr_core.knowledge.samples import (
    concern_of,
    history,
    lessons,
    patch,
    search,
    thread,
    write,
)

CALL = "ledger.post(entry, retries=3)"


def texts(hits):
    return [hit.text for hit in hits]


def test_an_edit_updates_and_a_repeat_changes_nothing(store, project):
    first = thread(1, "Posting twice books the entry twice.", CALL)
    assert write(store, project, [first, first]) == Changes(added=1)
    with open_knowledge(store, project) as knowledge:
        written = knowledge.facts().written_at
    # A repeat embeds nothing, so it does not even need the model.
    no_model = store.model_copy(update={"embedding_model": "/nowhere"})
    assert write(no_model, project, [first]) == Changes(unchanged=1)
    with open_knowledge(store, project) as knowledge:
        assert knowledge.facts().written_at == written

    edited = thread(1, "Retries need an idempotency key.", CALL)
    assert write(store, project, [edited]) == Changes(updated=1)
    assert texts(search(store, project, CALL)) == [edited.text]


def test_replace_removes_only_what_it_names_and_state_is_kept(store, project):
    with open_writer(store, project) as writer:
        writer.upsert([thread(1, "First remark", mr=7), thread(2, "Second remark", mr=7)])
        writer.upsert([thread(3, "Third remark")])
        writer.set_state("cursor", '"昨天"\n')
        changes = writer.replace([thread(2, "Second remark", mr=7)], "thread", mr=7)
        assert changes == Changes(unchanged=1, removed=1)
    with open_writer(store, project) as writer:
        assert [entry.id for entry in writer.entries()] == ["t2", "t3"]
        assert (writer.state("cursor"), writer.state("other")) == ('"昨天"\n', None)
        assert writer.clear() == 2
        assert writer.states() == {}
    assert search(store, project, "second remark") == []


def test_a_project_sees_its_own_entries_and_the_shared_ones(store, project):
    common = Entry(id="common", kind="seed", text="Bound the retries.", code=CALL)
    write(store, project, [thread(1, "Our ledger rejects a second post.", CALL)])
    write(store, SHARED, [common])
    try:
        assert len(search(store, project.upper(), CALL)) == 2
        assert texts(search(store, project.replace("/", "_"), CALL)) == [common.text]
    finally:
        with open_writer(store, SHARED) as writer:
            writer.clear()


def test_any_text_is_stored_as_given_up_to_the_limit(store, project):
    chance = random.Random(1)
    noise = "".join(chr(chance.randrange(0x4E00, 0x9FA5)) for _ in range(MAX_TEXT_BYTES // 3))
    entries = [
        Entry(id='" or key != "\\\n', kind="spec", text=noise),
        thread(1, "nul \0 and 🙂", replies=[Reply(body="\ud800")]),
        thread(2, noise * 9, noise, replies=[Reply(body=noise)] * 50, fix=noise, keys=[noise]),
    ]
    write(store, project, entries)
    with open_writer(store, project) as writer:
        spec, odd, huge = writer.entries()
    assert spec == entries[0]
    assert (odd.text, odd.replies[0].body) == ("nul \0 and 🙂", "?")
    assert huge.text == noise
    with pytest.raises(ValueError, match="over the limit"):
        Entry(id="long", kind="spec", text=noise * 2)


def test_secrets_are_redacted_on_the_way_in(store, project):
    token = "glpat-" + "Zq3vX8kLm2Np5Rt7Yw1B"
    fields = {"replies": [Reply(body=token)], "fix": token, "url": f"https://x/?t={token}"}
    write(store, project, [thread(1, f"Revoke {token} now", f'key = "{token}"', **fields)])
    with open_writer(store, project) as writer:
        [stored] = writer.entries()
    assert stored.text.startswith("Revoke ")
    assert token not in repr(stored)


def test_reviews_see_nothing_until_the_rebuild_which_stays_due(store, project):
    write(store, project, history(concerns=["money"]))
    with pytest.raises(InterruptedError), open_writer(store, project) as writer:
        writer.replace(history(concerns=["timeout"]))
        assert [concern_of(hit.text) for hit in lessons(store, project)] == ["money"]
        raise InterruptedError
    with open_writer(store, project) as writer:
        assert writer.is_rebuild_due
    assert [concern_of(hit.text) for hit in lessons(store, project)] == ["timeout"]


def test_a_review_that_a_rebuild_overtakes_gets_old_or_new_whole(store, project):
    write(store, project, history(concerns=["money"]))
    with open_knowledge(store, project) as knowledge:
        assert len(knowledge.top_lessons(5)) == 1
        write(store, project, history(concerns=["timeout"]))
        [[hit]] = knowledge.search([parse_patch(patch("total = requests.get(url)"))], 5)
    assert concern_of(hit.text) in ("money", "timeout")
    assert hit.note == "raised in 4 MRs, last in !4"


def test_what_is_forgotten_does_not_come_back_with_a_refresh(store, project):
    reply = Reply(author="Lin", body="By design.")
    entries = [
        thread(1, "By the one who left", author="lin"),
        thread(2, "Answered by them", replies=[reply], reason=reply.body, mr_author="lin"),
        thread(3, "In the secret MR"),
    ]
    with open_writer(store, project) as writer:
        writer.upsert(entries)
        writer.forget([mark("author", "lin"), mark("mr", 3)])
    with open_writer(store, project) as writer:
        assert writer.upsert(entries) == Changes(unchanged=1)
        assert writer.entries() == [thread(2, "Answered by them")]


def test_a_lessons_wording_goes_with_its_last_thread(store, project):
    threads = [thread(1, "Use the ledger"), thread(2, "Use the ledger here")]
    keys = tuple(one.id for one in threads)
    wording = Entry(id="edit:1", kind="curation", category="edit", text="Use it.", keys=keys)
    with open_writer(store, project) as writer:
        writer.upsert([*threads, wording])
        writer.forget([mark("mr", 1)])
        assert writer.entries("curation") == [wording]
        writer.forget([mark("mr", 2)])
        assert writer.entries() == []


def test_on_a_server_the_overtaken_writer_stops(grpc_url, project):
    server = Settings(kb=grpc_url, kb_token=os.getenv("TEST_MILVUS_TOKEN"))
    with pytest.raises(KnowledgeError, match="another kb-builder"):  # noqa: SIM117
        with open_writer(server, project) as slow:
            slow.upsert([thread(1, "From the first writer")])
            write(server, project, [thread(2, "From the second writer")])
    with open_knowledge(server, project) as knowledge:
        assert knowledge.facts().counts == {"thread": 2}


def test_a_wrong_place_is_an_error_and_not_an_empty_store(folder):
    with pytest.raises(KnowledgeError, match="no readable knowledge base"):
        search(folder, "p", CALL)
    with pytest.raises(UsageError, match="CR_KB must be"):
        search(Settings(kb="ftp://milvus"), "p", CALL)


@pytest.mark.skipif(not os.getenv("TEST_MILVUS_TOKEN"), reason="Lite has no users")
def test_a_granted_user_reads_its_project_and_can_do_nothing_else(grpc_url, project):
    admin = Settings(kb=grpc_url, kb_token=os.environ["TEST_MILVUS_TOKEN"])
    user, password = grant_reading(admin, project, renew=False)
    assert grant_reading(admin, project, renew=False) == (user, None)
    for name in (project, f"{project}-other"):
        write(admin, name, [thread(1, "Posting twice books the entry twice.", CALL)])
    reader = Settings(kb=grpc_url, kb_token=f"{user}:{password}")
    assert len(search(reader, project, CALL)) == 1
    with pytest.raises(UsageError, match="CR_KB_TOKEN"):
        search(reader, f"{project}-other", CALL)
    with pytest.raises(UsageError, match="CR_KB_TOKEN"):
        write(reader, project, [thread(2, "Written by a review")])

    _, renewed = grant_reading(admin, project, renew=True)
    assert len(search(Settings(kb=grpc_url, kb_token=f"{user}:{renewed}"), project, CALL)) == 1
    with pytest.raises(UsageError, match="CR_KB_TOKEN"):
        search(reader, project, CALL)
