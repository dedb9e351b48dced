"""Which slot a request gets, and that the running ones always fit the pool."""

from contextlib import ExitStack

from hypothesis import given
from hypothesis import strategies as st

from backends.llamacpp.worker.slots import Slots
from common.jobs import Job


class Pool:
    def __init__(self, size):
        self.size, self.held, self.closed = size, [], False

    def close(self):
        assert not self.held
        self.closed = True


def slot_for(slots, prompt):
    with slots.take(prompt, 1, Job()) as (_, slot):
        return slot


def test_a_conversation_keeps_its_slot_from_one_that_only_opens_alike():
    slots, opening = Slots(Pool, 3, 9000, 9000), [1] * 20
    long = slot_for(slots, opening + [2] * 900)
    assert slot_for(slots, [*opening, 3]) != long
    assert slot_for(slots, opening + [2] * 950) == long
    assert slot_for(slots, opening + [2] * 200 + [4]) == long  # A long opening is worth it.


@given(st.lists(st.integers(1, 99), min_size=1, max_size=12))
def test_requests_at_once_never_hold_more_than_the_pool(lengths):
    slots, served = Slots(Pool, 4, 100, 400), []

    def ask(length, job):
        with slots.take([length] * length, 1, job) as (pool, slot), ExitStack() as held:
            pool.held.append(mine := (slot, length + 1))
            held.callback(pool.held.remove, mine)
            job.pause(0.001)
            others = list(pool.held)
            assert not pool.closed and sum(dict(others).values()) <= pool.size <= 400
            assert len(dict(others)) == len(others)
            served.append(length)

    jobs = [Job().start(lambda job, length=length: ask(length, job)) for length in lengths]
    assert all(job.wait(30) and job.error is None for job in jobs)
    assert sorted(served) == sorted(lengths)
