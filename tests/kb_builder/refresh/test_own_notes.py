"""What the reviewer itself posts is not taken for the team's words."""

from tests.inprocess import review_mr


def test_only_the_finding_is_kept_of_a_comment_and_nothing_of_a_summary(shop, settings, model):
    model.plant("amount / count", "high", "Division by zero when count is 0.")
    mr = shop.project.open_mr({"share.py": "share = amount / count\n"})
    review_mr(mr, model, overview=True)
    posted = "".join(note.body for note in mr.notes)
    assert "coding assistant" in posted and "Adds share" in posted
    mr.merge()
    shop.refresh(settings)
    entries = shop.entries(settings)
    assert [one.text for one in entries if one.kind in ("finding", "thread")] == [
        "Division by zero when count is 0."
    ]
    stored = "".join(one.model_dump_json() for one in entries)
    assert not any(words in stored for words in ("coding assistant", "smallest", "Adds share"))
