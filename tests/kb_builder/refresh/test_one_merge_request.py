import pytest

from cr_core.errors import UsageError
from cr_core.knowledge import writer as writing
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import open_writer
from kb_builder.refresh.run import feed


def test_it_is_stored_once_and_the_nightly_refresh_misses_nothing(shop, settings, capsys):
    shop.merge("Close the cursor when done")
    mr = shop.merge("Use Decimal for money, never float")
    for _ in range(2):
        feed(settings, {shop.path: [mr.iid]}, frozenset())
    assert "0 added, 0 updated, 3 unchanged" in capsys.readouterr().out
    assert shop.texts(settings) == ["Use Decimal for money, never float"]
    with open_writer(settings, shop.path) as writer:
        assert not writer.states()

    shop.refresh(settings)
    assert len(shop.texts(settings)) == 2


def test_an_open_one_gives_no_threads_and_a_missing_one_is_an_error(shop, settings):
    merged, still_open = shop.merge("Close the cursor when done"), shop.open()
    still_open.comment(shop.lead, "Use Decimal for money, never float", "pay2.py", 1)
    with pytest.raises(UsageError, match=r"has no merge request !9$"):
        feed(settings, {shop.path: [9, still_open.iid, merged.iid]}, frozenset())
    assert shop.texts(settings) == ["Close the cursor when done"]


def test_a_large_index_is_not_rebuilt_for_a_merge_without_threads(shop, settings, monkeypatch):
    def indexed_after(mr):
        feed(settings, {shop.path: [mr.iid]}, frozenset())
        with open_knowledge(settings, shop.path) as knowledge:
            return knowledge.facts().counts

    assert indexed_after(shop.merge()) == {"change": 1}
    assert indexed_after(shop.merge()) == {"change": 2}
    monkeypatch.setattr(writing, "SLOW_REBUILD_ENTRIES", 2)
    assert indexed_after(shop.merge()) == {"change": 2}
    assert indexed_after(shop.merge("Close the cursor when done")) == {"change": 4, "thread": 1}
    shop.merge()
    shop.refresh(settings)
    assert indexed_after(shop.merge()) == {"change": 5, "thread": 1}
