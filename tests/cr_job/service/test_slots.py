import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cr_job.service.slots import FairSlots


def order_served(slots: FairSlots, shares: list) -> list:
    """With one slot, which all of them ask for before it is free."""
    turns, order = [(share, slots.request(share)) for share in shares], []
    slots.set_limit(1)
    while turns:
        [(share, turn)] = [pair for pair in turns if pair[1].done()]
        turns.remove((share, turn))
        order.append(share)
        slots.release(share)
    return order


def test_projects_take_turns_however_many_runs_they_have():
    slots = FairSlots(0)
    shares = [slots.share("busy") for _ in range(6)] + [slots.share("quiet")] * 2
    projects = [share.project for share in order_served(slots, shares)]
    assert projects[:4] == ["busy", "quiet", "busy", "quiet"]


def test_a_question_does_not_wait_for_all_of_a_large_review():
    slots = FairSlots(0)
    large, question = slots.share("shop"), slots.share("shop")
    assert order_served(slots, [large] * 8 + [question]).index(question) == 1


def test_the_limit_holds_across_threads_and_cancelled_requests_leak_nothing():
    slots, lock, now, seen = FairSlots(3), threading.Lock(), [0], set()

    async def request(share, patience):
        with suppress(TimeoutError):
            async with asyncio.timeout(patience), share:
                with lock:
                    now[0] += 1
                    seen.add(now[0])
                try:
                    await asyncio.sleep(0.001)
                finally:
                    with lock:
                        now[0] -= 1

    async def review(seed):
        chance, share = random.Random(seed), slots.share(f"project-{seed % 3}")
        await asyncio.gather(*(request(share, chance.random() / 10) for _ in range(60)))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda seed: asyncio.run(review(seed)), range(6)))
    assert max(seen) == 3
    assert slots.in_use == 0


def test_a_long_hold_takes_no_more_than_there_are():
    async def hold(wanted):
        async with slots.share("shop").up_to(wanted) as count:
            return count, slots.in_use

    slots = FairSlots(2)
    assert [asyncio.run(hold(wanted)) for wanted in (0, 2, 5)] == [(1, 1), (2, 2), (2, 2)]
    assert slots.in_use == 0
