"""A review as a service would run it: inside its event loop, with the checkout elsewhere."""

import asyncio

from tests.inprocess import sync_mr


def test_a_whole_review_runs_in_a_running_loop_from_another_folder(
    gitlab, mr, model, tmp_path, monkeypatch
):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)

    async def review_twice():
        return [await sync_mr(mr, model, fail_on="high") for _ in range(2)]

    first, unchanged = asyncio.run(review_twice())
    assert first.status == "complete" and first.exit_code == unchanged.exit_code == 1
    assert (len(mr.threads), len(mr.comments), len(model.asked("Findings"))) == (1, 1, 1)
    assert not gitlab.sent("/repository/"), "files come from the checkout that was handed in"


def test_the_loop_goes_on_while_gitlab_is_slow(gitlab, mr, model):
    async def review():
        loop = asyncio.get_running_loop()

        def answer_after_the_loop_has_run(_):
            waits.append(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).exception(10))

        for request in ("GET .*/discussions", "POST .*/discussions$"):
            gitlab.inject(answer_after_the_loop_has_run, request)
        return await sync_mr(mr, model)

    waits = []
    assert asyncio.run(review()).status == "complete"
    assert waits == [None, None]
