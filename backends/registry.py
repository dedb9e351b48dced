"""One cached engine per model, loaded once, within a memory budget."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from backends.contract import Backend
from backends.host import activity, machine
from backends.kinds import BACKENDS
from backends.load_failures import LoadFailures
from backends.preview import Preview, preview, require_fit, with_fallback
from backends.queueing import FairQueue
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import joined, msg
from common.jobs import POLL_S, Job
from weights import leftovers


def engine_key(entry: Entry) -> str:
    """What an engine is built from. A sampling change leaves it alone."""
    unread = {"label", "licence", "system_prompt", "generation", "di_config"}
    return entry.model_dump_json(exclude=unread)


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
        self._lock = threading.RLock()
        # Two loads at once would count the same free memory.
        self._loads = FairQueue(1, lambda _: msg("Waiting for another model to load"))
        self._slots: dict[str, _Slot] = {}  # Least recently used first.
        self._retired: set[_Slot] = set()  # Replaced, and still finishing their requests.
        self._short_of_memory = False  # A load is waiting for engines that are in use.
        self._failures = LoadFailures()
        leftovers.remove_drafts()
        activity.forget_the_dead()

    @contextmanager
    def use(self, entry: Entry, job: Job) -> Iterator[Backend]:
        """The entry's engine, which stays loaded throughout the block."""
        # Before taking hold of anything that a speed test might wait for in its turn.
        with activity.sharing(job) if BACKENDS[entry.backend].local else nullcontext():
            before = job.progress
            while (slot := self._join(entry, job)) is None:
                job.report(msg("Waiting for memory, until another model has had its turn"))
                job.pause()
            try:
                while not slot.loading.wait(POLL_S):
                    job.progress = slot.loading.progress
                    job.check()
                job.progress = before
                if slot.backend is None:
                    raise slot.loading.error or UserError(msg("The load was stopped. Try again."))
                yield slot.backend
            finally:
                self._leave(slot, job)

    def fetch(self, entry: Entry, job: Job) -> None:
        """Download what `use` would, and load nothing."""
        with_fallback(entry, lambda backend: self._fetch(backend, job))

    def preview(self, entry: Entry, job: Job) -> Preview:
        return with_fallback(entry, lambda backend: preview(backend, self.capacity(), job))

    def loaded(self, entry: Entry) -> Backend | None:
        slot = self._slots.get(engine_key(entry))
        return slot.backend if slot and slot.backend and slot.backend.usable else None

    def loading(self, entry: Entry) -> Job | None:
        slot = self._slots.get(engine_key(entry))
        return slot.loading if slot and not slot.loading.finished else None

    def failure(self, entry: Entry) -> Exception | None:
        return self._failures.last(engine_key(entry))

    def forget_failure(self, entry: Entry) -> None:
        self._failures.forget(engine_key(entry))

    def engine_of(self, entry: Entry) -> Backend | None:
        """What holds memory for this model, even if its settings have changed since."""
        with self._lock:
            held = (slot.backend for slot in self._slots_of(entry))
            return next((backend for backend in held if backend and backend.usable), None)

    def unload(self, entry: Entry) -> None:
        with self._lock:
            if any(slot.users for slot in self._slots_of(entry)):
                raise UserError(
                    msg("{model} is in use. Wait until it has finished.", model=entry.name)
                )
            for slot in self._slots_of(entry):
                self._retire(slot)
            self.forget_failure(entry)

    def _slots_of(self, entry: Entry) -> list[_Slot]:
        key, slots = engine_key(entry), (*self._slots.values(), *self._retired)
        return [slot for slot in slots if slot.key == key or entry.id in slot.model_ids]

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

    def _join(self, entry: Entry, job: Job) -> _Slot | None:
        """None while its engine has to fall idle, or a steady stream would keep others out."""
        key = engine_key(entry)
        with self._lock:
            slot = self._slots.get(key)
            if self._short_of_memory and slot and slot.resident and job.team not in slot.users:
                return None
            if slot and slot.loading.finished and not (slot.backend and slot.backend.usable):
                self._retire(slot)
            for other in list(self._slots.values()):  # The same model, as it was set up before.
                if other.key != key and entry.id in other.model_ids:
                    other.model_ids.remove(entry.id)
                    if not other.model_ids:
                        self._retire(other)
            if (slot := self._slots.get(key)) is None:
                new = slot = self._slots[key] = _Slot(key, Job(job.team, job.owner))
                slot.loading.start(lambda loading: self._load(entry, new, loading))
            slot.model_ids.add(entry.id)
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

    def _fetch(self, backend: Backend, job: Job) -> None:
        entry, seen = backend.entry, preview(backend, self.capacity(), job)
        require_fit(entry, seen, job)
        licence = [msg("Licence: {licence}.", licence=entry.licence)] if entry.licence else []
        backend.fetch(job, joined(seen.summary(), *licence))

    def _load(self, entry: Entry, slot: _Slot, job: Job) -> None:
        def load(backend: Backend) -> None:
            with self._fetched_and_alone(backend, job) if backend.local else nullcontext():
                backend.load(job, self)
                with self._lock:  # Counted, or gone, before the next load looks for room.
                    if job.cancelled:
                        backend.close()
                    else:
                        slot.backend = backend

        with self._failures.attempt(slot.key):
            with_fallback(entry, load)

    @contextmanager
    def _fetched_and_alone(self, backend: Backend, job: Job) -> Iterator[None]:
        self._fetch(backend, job)
        with self._loads.turn(job), activity.working(job):
            yield
