import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import accumulate
from pathlib import Path

import pytest

from backends.registry import Registry
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job
from common.units import MB
from tests.asking import finish, reply, start
from tests.browser import wait_for

A, B, C = (Entry(id=name, backend="scripted", source={"path": name}) for name in "abc")
SHORTER = A.with_values({"engine": {"context_length": 99}})


@pytest.fixture
def registry(scripted):
    with closing(Registry(budget=25 * MB)) as room_for_two:
        yield room_for_two


def test_many_callers_share_one_load_and_one_may_leave(registry, scripted):
    scripted.may_load.clear()
    leaver, *others = (start(registry, A, "hi") for _ in range(5))
    wait_for(lambda: scripted.log and sum(len(s.users) for s in registry._slots.values()) == 5)
    leaver[0].cancel()
    assert finish(*leaver).finish_reason == "cancelled"
    scripted.may_load.set()
    assert [finish(*pair).text for pair in others] == ["a says hi"] * 4
    assert scripted.log == [("load", "a")]


def catalog_of(*entries):
    return Catalog(Path("models.yaml"), {entry.id: entry for entry in entries}, b"", {}, {})


def test_only_an_engine_change_reloads_and_only_that_model(registry, scripted):
    registry.follow(catalog_of(A, B))
    reply(registry, A), reply(registry, B)
    registry.follow(catalog_of(reworded := A.with_values({"system_prompt": "x", "label": "y"}), B))
    reply(registry, reworded, temperature=0)
    assert scripted.log == [("load", "a"), ("load", "b")]
    registry.follow(catalog_of(SHORTER, B))
    reply(registry, SHORTER), reply(registry, B)
    assert scripted.log[2:] == [("close", "a"), ("load", "a")]


def test_variants_of_one_model_stay_loaded_together_and_unload_apart_or_together(
    registry, scripted
):
    for entry in (A, SHORTER, A, SHORTER):
        reply(registry, entry)
    assert scripted.log == [("load", "a")] * 2 and len(registry.engines_of(A)) == 2
    registry.unload(Variant.of(A))
    assert registry.engines_of(A) == [registry.loaded(SHORTER)]
    reply(registry, A)
    registry.unload(A)
    assert registry.engines_of(A) == []


def test_an_edit_spares_an_engine_that_another_model_or_the_new_settings_use(registry, scripted):
    twin = A.model_copy(update={"id": "twin"})
    registry.follow(catalog_of(A, twin))
    reply(registry, A), reply(registry, SHORTER)
    registry.follow(catalog_of(SHORTER, twin))
    assert scripted.log == [("load", "a")] * 2
    assert registry.engines_of(SHORTER) == [registry.loaded(SHORTER)]


def test_the_least_recently_used_goes_before_the_next_loads(registry, scripted):
    for model in (A, B, A, C):
        reply(registry, model)
    assert scripted.log == [("load", "a"), ("load", "b"), ("close", "b"), ("load", "c")]


def test_an_engine_in_use_is_waited_for(registry, scripted):
    with registry.use(A, Job()):
        with registry.use(B, Job()):
            job, record = start(registry, C, "hi")
            wait_for(lambda: job.progress and "Waiting for memory" in str(job.progress.step))
            assert scripted.log == [("load", "a"), ("load", "b")]
        assert finish(job, record).text == "c says hi"
    assert ("close", "a") not in scripted.log


def test_a_steady_stream_cannot_keep_another_model_from_loading(scripted):
    with closing(Registry(budget=15 * MB)) as room_for_one:
        with room_for_one.use(A, holder := Job()):
            other, record = start(room_for_one, B, "hi")
            wait_for(lambda: other.progress and "has finished" in str(other.progress.step))
            later, later_record = start(room_for_one, A, "hi")
            wait_for(lambda: later.progress and "had its turn" in str(later.progress.step))
            leaver = start(room_for_one, A, "hi")
            leaver[0].cancel()
            assert finish(*leaver).finish_reason == "cancelled"
            with room_for_one.use(A, Job(holder.team)):  # Or it would wait for itself.
                pass
        assert finish(other, record).text == "b says hi"
        assert finish(later, later_record).text == "a says hi"
        assert [model for action, model in scripted.log if action == "load"] == ["a", "b", "a"]


def test_a_load_that_stops_waiting_for_memory_holds_nobody_up(scripted):
    with closing(Registry(budget=15 * MB)) as room_for_one, room_for_one.use(A, Job()):
        other, _ = start(room_for_one, B, "hi")
        wait_for(lambda: other.progress and "has finished" in str(other.progress.step))
        other.cancel()
        assert reply(room_for_one, A, "hi").text == "a says hi"
        assert scripted.log == [("load", "a")]


def test_a_reply_outlasts_changed_settings_and_an_unload(registry, scripted):
    scripted.may_finish.clear()
    job, record = start(registry, A, "hi")
    wait_for(lambda: record.text)
    with pytest.raises(UserError, match="in use"):
        registry.unload(A)
    registry.follow(catalog_of(A))
    registry.follow(catalog_of(SHORTER))
    with registry.use(SHORTER, Job()):
        assert scripted.log == [("load", "a"), ("load", "a")]
    scripted.may_finish.set()
    assert finish(job, record).text == "a says hi"
    assert scripted.log[2:] == [("close", "a")]


def test_a_model_past_the_budget_is_refused_and_unloads_nothing(registry, scripted, monkeypatch):
    reply(registry, A)
    registry.loaded(A).size = 10 * MB
    monkeypatch.setattr(scripted, "size", 30 * MB)
    assert "needs about 30 MB of memory, and 25 MB is free" in str(reply(registry, B).error)
    assert scripted.log == [("load", "a")]


def test_a_failed_load_is_tried_again(registry, scripted, monkeypatch):
    def fail(*_):
        raise UserError(msg("No."))

    with monkeypatch.context() as patch:
        patch.setattr(scripted, "load", fail)
        assert str(reply(registry, A).error) == "No."
    assert reply(registry, A).finish_reason == "stop"


@pytest.mark.parametrize("seed", range(4))
def test_random_use_keeps_the_budget_and_leaks_nothing(registry, scripted, seed):
    """The scripted backend fails a reply whose engine is closed under it."""
    script, load = scripted.script, scripted.load

    def slowly(self, request, job):
        for event in script(self, request, job):
            time.sleep(0.002)
            yield event

    def load_slowly(self, job, room):
        load(self, job, room)
        time.sleep(0.003)

    scripted.script, scripted.load = slowly, load_slowly

    def use(number):
        chance = random.Random(seed * 1000 + number)
        model = chance.choice([A, B, C, A.with_values({"engine": {"max_batch": 1}})])
        job, record = start(registry, model, str(number))
        time.sleep(chance.uniform(0, 0.01))
        if chance.random() < 0.3:
            with suppress(UserError):
                registry.unload(chance.choice([A, B, C]))
        if chance.random() < 0.3:
            job.cancel()
        stopped = finish(job, record).finish_reason == "cancelled" and job.cancelled
        return stopped or (record.text, record.error) == (f"{model.id} says {number}", None)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(use, range(60)))
    assert not registry._retired and not any(slot.users for slot in registry._slots.values())
    registry.close()

    def loaded_over_time():
        return list(accumulate(1 if action == "load" else -1 for action, _ in scripted.log))

    wait_for(lambda: loaded_over_time()[-1] == 0, seconds=10)
    assert max(loaded_over_time()) == 2


@pytest.mark.parametrize("written", ["lots", "0", "-1", "inf", "nan"])
def test_a_bad_budget_is_named(monkeypatch, written):
    monkeypatch.setenv("ABREAST_MEMORY_GB", written)
    with pytest.raises(UserError, match="ABREAST_MEMORY_GB"):
        Registry()
