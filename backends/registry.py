"""One cached engine for each variant, loaded once, within a memory budget."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from backends.contract import Backend, Unavailable
from backends.fallbacks import Fallbacks
from backends.host import activity, machine
from backends.load_failures import LoadFailures
from backends.preview import Preview, preview
from backends.queueing import FairQueue
from backends.taught import features
from backends.taught.backend import AddFields, TaughtBackend
from backends.variant import Variant, load_keys
from catalog.schema import Catalog, Entry
from common.errors import UserError, explain
from common.i18n import Message, joined, msg
from common.jobs import POLL_S, Job
from weights import leftovers


class Loaded(NamedTuple):
    variant: Variant
    backend: Backend

    @property
    def notices(self) -> list[Message]:
        return self.variant.notices + self.backend.notices_for(self.variant.entry)


@dataclass(eq=False)
class _Slot:
    key: str
    loading: Job
    model_ids: set[str] = field(default_factory=set)
    backend: Backend | None = None
    users: list[str] = field(default_factory=list)  # Each one's team.

    @property
    def resident(self) -> int:
        memory = self.backend.memory() if self.backend else None
        return memory.resident if memory else 0


class Registry:
    def __init__(self, budget: int | None = None) -> None:
        self.budget = budget or machine.memory_budget()
        # It gives what was learned, by its hash. The workspace points it at the history.
        self.read_learned: Callable[[str], bytes | None] = lambda _: None
        self.add_fields: AddFields | None = None  # The workspace gives this too.
        self._lock = threading.RLock()
        # Two loads at once would count the same free memory.
        self._loads = FairQueue(1, lambda _: msg("Waiting for another model to load"))
        self._slots: dict[str, _Slot] = {}  # Least recently used first.
        self._retired: set[_Slot] = set()  # Replaced, and still finishing their requests.
        self._short_of_memory = False  # A load is waiting for engines that are in use.
        self._failures = LoadFailures()
        self.fallbacks = Fallbacks()
        self._saved: dict[str, Entry] = {}  # The catalogue's models.
        leftovers.remove_drafts()
        features.delete_unused()
        activity.forget_the_dead()

    @contextmanager
    def use(self, wanted: Entry | Variant, job: Job) -> Iterator[Loaded]:
        """Its engine stays loaded throughout the block. Only an entry falls back."""
        with ExitStack() as held:

            def hold(variant: Variant) -> Loaded:
                return held.enter_context(self._holding(variant, job))

            if isinstance(wanted, Variant):
                yield hold(wanted)
            else:  # Each new load tries the first choice again, as its obstacle may be gone.
                expected = self.fallbacks.expected(wanted)
                there = self.loaded(expected) or self.loading(wanted)
                yield self.fallbacks.attempt(expected if there else Variant.of(wanted), hold)[1]

    def load(self, wanted: Entry | Variant, job: Job) -> Loaded:
        with self.use(wanted, job) as loaded:
            return loaded

    def fetch(self, variant: Variant, job: Job) -> Backend:
        """Download what `use` would. It gives the backend that is to load it."""
        if (seen := preview(variant, self.capacity(), job)).problem:
            raise UserError(seen.problem)
        licence = variant.entry.licence
        terms = [msg("Licence: {licence}.", licence=licence)] if licence else []
        seen.unloaded.fetch(job, joined(seen.summary(), *terms))
        return seen.unloaded

    def preview(self, entry: Entry, job: Job) -> Preview:
        def of(variant: Variant) -> Preview:
            if (obstacle := self.fallbacks.obstacle(variant)) and obstacle.mended:
                raise Unavailable(obstacle.message, obstacle.mended)  # Only a load would meet it.
            return preview(variant, self.capacity(), job)

        try:
            return self.fallbacks.attempt(first := Variant.of(entry), of)[1]
        except Exception as error:
            return Preview(first, first.kind(entry), inspected=False, problem=explain(error))

    def loaded(self, wanted: Entry | Variant) -> Backend | None:
        variant = wanted if isinstance(wanted, Variant) else self.fallbacks.expected(wanted)
        slot = self._slots.get(variant.load_key)
        return slot.backend if slot and slot.backend and slot.backend.usable else None

    def loading(self, entry: Entry) -> Job | None:
        slot = self._slots.get(self.fallbacks.expected(entry).load_key)
        return slot.loading if slot and not slot.loading.finished else None

    def failure(self, entry: Entry) -> Exception | None:
        return self._failures.last(self.fallbacks.expected(entry).load_key)

    def forget_failure(self, entry: Entry) -> None:
        for key in load_keys(entry):
            self._failures.forget(key)

    def engines_of(self, entry: Entry) -> list[Backend]:
        """All that hold memory for this model, whatever their settings."""
        with self._lock:
            held = (slot.backend for slot in self._slots_of(entry))
            return [backend for backend in held if backend and backend.usable]

    def unload(self, wanted: Entry | Variant) -> None:
        """One variant, or all of an entry's."""
        entry = wanted.entry if isinstance(wanted, Variant) else wanted
        with self._lock:
            if any(slot.users for slot in self._slots_of(wanted)):
                raise UserError("{model} is in use. Wait until it has finished.", model=entry.name)
            for slot in self._slots_of(wanted):
                self._retire(slot)
            self.forget_failure(entry)

    def follow(self, catalog: Catalog) -> None:
        """Unload what a change to the catalogue has made obsolete. A reply under way ends first."""
        with self._lock:
            before, self._saved = self._saved, catalog.models
            changed = {
                model
                for model, old in before.items()
                if model not in self._saved or load_keys(old) != load_keys(self._saved[model])
            }
            for slot in list(self._slots.values()):
                if slot.model_ids & changed and not self._retire_unless_saved(slot):
                    slot.model_ids -= changed

    def release(self, entry: Entry) -> None:
        """Unload the engine of settings that were for a while, unless the catalogue has them."""
        with self._lock:
            for slot in filter(None, map(self._slots.get, load_keys(entry))):
                self._retire_unless_saved(slot)

    def _retire_unless_saved(self, slot: _Slot) -> bool:
        saved = (self.fallbacks.expected(entry).load_key for entry in self._saved.values())
        if obsolete := slot.key not in saved:
            self._retire(slot)
        return obsolete

    def _slots_of(self, wanted: Entry | Variant) -> list[_Slot]:
        slots = (*self._slots.values(), *self._retired)
        if isinstance(wanted, Variant):
            return [slot for slot in slots if slot.key == wanted.load_key]
        key = self.fallbacks.expected(wanted).load_key
        return [slot for slot in slots if slot.key == key or wanted.id in slot.model_ids]

    def capacity(self) -> int:
        """The memory that a model could have, once the others made way."""
        with self._lock:
            return min(self.budget, machine.memory().free + self._resident())

    def make_room(self, size: int, job: Job) -> bool:
        try:
            while True:
                with self._lock:
                    if size <= min(self.budget - self._resident(), machine.memory().free):
                        return True
                    if size > self.capacity():
                        return False
                    idle = (s for s in self._slots.values() if s.resident and not s.users)
                    if oldest := next(idle, None):
                        self._retire(oldest)
                        continue
                    self._short_of_memory = True
                job.report(msg("Waiting for memory, until another model has finished"))
                job.pause()
        finally:
            self._short_of_memory = False

    def close(self) -> None:
        with self._lock:
            slots = [*self._slots.values(), *self._retired]
            self._slots.clear()
            self._retired.clear()
        for slot in slots:
            slot.loading.cancel()
            slot.loading.wait(timeout=5)
            if slot.backend:
                slot.backend.close()

    def _resident(self) -> int:
        return sum(slot.resident for slot in (*self._slots.values(), *self._retired))

    @contextmanager
    def _holding(self, variant: Variant, job: Job) -> Iterator[Loaded]:
        # Before taking hold of anything that a speed test might wait for in its turn.
        with activity.sharing(job) if variant.kind.local else nullcontext():
            before = job.progress
            while (slot := self._join(variant, job)) is None:
                job.report(msg("Waiting for memory, until another model has had its turn"))
                job.pause()
            try:
                while not slot.loading.wait(POLL_S):
                    job.progress = slot.loading.progress
                    job.check()
                job.progress = before
                if slot.backend is None:
                    raise slot.loading.error or UserError("The load was stopped. Try again.")
                backend = slot.backend
                if isinstance(backend, TaughtBackend):
                    backend = backend.answering_as(
                        variant.entry, self.read_learned, self.add_fields
                    )
                yield Loaded(variant, backend)
            finally:
                self._leave(slot, job)

    def _join(self, variant: Variant, job: Job) -> _Slot | None:
        """None while its engine has to fall idle, or a steady stream would keep others out."""
        key = variant.load_key
        with self._lock:
            slot = self._slots.get(key)
            if self._short_of_memory and slot and slot.resident and job.team not in slot.users:
                return None
            if slot and slot.loading.finished and not (slot.backend and slot.backend.usable):
                self._retire(slot)
            if (slot := self._slots.get(key)) is None:
                new = slot = self._slots[key] = _Slot(key, Job(job.team, job.owner))
                slot.loading.start(lambda loading: self._load(variant, new, loading))
            slot.model_ids.add(variant.entry.id)
            slot.users.append(job.team)
            return slot

    def _leave(self, slot: _Slot, job: Job) -> None:
        with self._lock:
            slot.users.remove(job.team)
            if self._slots.get(slot.key) is slot and (slot.backend or slot.users):
                self._slots[slot.key] = self._slots.pop(slot.key)
            else:
                self._retire(slot)

    def _retire(self, slot: _Slot) -> None:
        """Take it out of the cache, and close it as soon as nobody uses it."""
        if self._slots.get(slot.key) is slot:
            del self._slots[slot.key]
        if slot.users:
            self._retired.add(slot)
            return
        self._retired.discard(slot)
        slot.loading.cancel()
        if slot.backend:
            slot.backend.close()

    def _load(self, variant: Variant, slot: _Slot, job: Job) -> None:
        with self._failures.attempt(slot.key), ExitStack() as held:
            if variant.kind.local:
                backend = self.fetch(variant, job)
                held.enter_context(self._loads.turn(job))
                held.enter_context(activity.working(job))
            else:
                backend = variant.kind(variant.entry)
            backend.load(job, self)
            with self._lock:  # Counted, or gone, before the next load looks for room.
                if job.cancelled:
                    backend.close()
                else:
                    slot.backend = backend
