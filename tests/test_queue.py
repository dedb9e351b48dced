"""Requests beyond an engine's batch: their order, their place, and their figures."""

import threading
from contextlib import closing
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as some

from backends.queueing import FairQueue
from backends.registry import Registry
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import Job
from compare import metrics
from runs.replies import answer, new_record, outcome_in
from tests.asking import finish, user
from tests.browser import wait_for

MODEL = Entry(id="a", backend="scripted", source={"path": "a"}, engine={"max_batch": 1})


def ask(registry, owner, prompt):
    """Returns once the request is running or queued."""
    record = new_record(MODEL, prompt)

    def work(job):
        with outcome_in(record), registry.use(MODEL, job) as loaded:
            answer(loaded, MODEL, [user(prompt)], record, job)

    job = Job(owner=owner).start(work)
    wait_for(lambda: record.text or (record.submitted_at and job.progress))
    return job, record


def test_users_take_turns_and_see_their_place(scripted):
    scripted.may_finish.clear()
    with closing(Registry()) as registry:
        names = ("api 1", "api 2", "api 3", "api 4", "ann 1", "ann 2", "bo 1")
        asked = {name: ask(registry, name.split()[0], name) for name in names}
        assert str(asked["bo 1"][0].progress.step) == "Waiting for the model: number 3 in its queue"
        asked["ann 1"][0].cancel()
        left = finish(*asked.pop("ann 1"))
        assert (left.finish_reason, left.started_at) == ("cancelled", None)
        assert "number 2" in str(asked["ann 2"][0].progress.step)
        scripted.may_finish.set()
        assert [finish(*asked[name]).text for name in asked] == [f"a says {n}" for n in asked]
    served = [request.messages[0]["content"] for _, request in scripted.requests]
    assert served == ["api 1", "ann 2", "bo 1", "api 2", "api 3", "api 4"]
    first, waiter = asked["api 1"][1], asked["ann 2"][1]
    assert waiter.submitted_at < first.last_token_at < waiter.started_at
    assert metrics.queue_s(first) < metrics.queue_s(waiter) < metrics.ttft_s(waiter)


class Visitor:
    def __init__(self, queue, owner, order):
        self.owner, self.entered, self.may_leave = owner, None, threading.Event()

        def visit(job):
            with queue.turn(job):
                self.entered = next(order)
                self.may_leave.wait()

        self.job = Job(owner=owner).start(visit)
        until(lambda: self.entered or self.job.progress)

    @property
    def place(self):
        return progress.step.values["place"] if (progress := self.job.progress) else None

    def leave(self):
        self.job.cancel()
        self.may_leave.set()
        assert self.job.wait(60) and self.job.error is None


def until(condition):
    for _ in range(600_000):
        if condition():
            return
        threading.Event().wait(0.0001)
    raise AssertionError("it never happened")


@settings(max_examples=60)
@given(some.integers(1, 3), some.lists(some.sampled_from("aaabc") | some.integers(0, 9)))
def test_any_comings_and_goings_fill_the_places_and_pass_nobody_over(at_once, steps):
    """A letter is that owner's request. A number is which request ends, running or not."""
    queue, order = FairQueue(at_once, lambda place: msg("{place}", place=place)), count(1)
    present, admitted_since = [], {}  # Whose requests went in while an owner waited.
    for step in [*steps, *[0] * len(steps)]:
        waiting = [visitor for visitor in present if not visitor.entered]
        if isinstance(step, str):
            present.append(Visitor(queue, step, order))
        elif present:
            present.pop(step % len(present)).leave()
        until(lambda: all(visitor.entered or visitor.place for visitor in present))
        still = [visitor for visitor in present if not visitor.entered]
        assert len(present) - len(still) == min(at_once, len(present))
        assert sorted(visitor.place for visitor in still) == list(range(1, len(still) + 1))
        for owner in {visitor.owner for visitor in still}:
            own = [visitor.place for visitor in still if visitor.owner == owner]
            assert own == sorted(own)
        served = {visitor.owner for visitor in present if visitor.entered}
        newly = [visitor.owner for visitor in waiting if visitor.entered]
        unserved = {visitor.owner for visitor in still} - served
        admitted_since = {
            o: admitted_since[o] + newly if o in admitted_since else [] for o in unserved
        }
        assert all(len(set(others)) == len(others) for others in admitted_since.values())
    assert not queue._lines
