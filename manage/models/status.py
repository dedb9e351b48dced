"""Each model's state on this machine, and the jobs that download and load it ahead of a chat."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from access.roles import AT_THE_MACHINE, User
from backends.contract import Backend
from backends.kinds import BACKENDS
from backends.registry import Registry
from backends.variant import Variant, load_keys
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import Message
from common.jobs import Job
from compare.previews import Previews

State = Literal["not downloaded", "downloading", "ready", "loading", "loaded", "failed"]


@dataclass(frozen=True)
class ModelStatus:
    state: State
    on_disk: bool = False
    job: Job | None = None  # What is at work on it.
    cancellable: bool = False  # A chat's load is stopped from that chat.
    problem: Message | None = None
    memory: int = 0  # What all its loaded variants hold.
    engine: str | None = None  # The backend that is loaded.
    self_check: bool | None = None


class ModelManager:
    def __init__(self, registry: Registry, previews: Previews) -> None:
        self._registry, self._previews = registry, previews
        self._lock = threading.Lock()
        self._jobs: dict[tuple[str, ...], Job] = {}  # So mended settings clear a failure.

    def status(self, entry: Entry) -> ModelStatus:
        own = self._jobs.get(load_keys(entry))
        job = own if own and not own.finished else self._registry.loading(entry)
        try:
            backend = BACKENDS[entry.backend](entry)
            expected_kind = self._registry.fallbacks.expected(entry).kind
            if expected_kind.checks_itself:
                backend = expected_kind(entry)
            present = backend.present()
            checked = backend.self_check() if present else None
        except (UserError, OSError) as error:
            return ModelStatus("failed", problem=explain(error))
        if job:
            state: State = "loading" if present else "downloading"
            return ModelStatus(state, present, job, cancellable=job is own, self_check=checked)
        if engines := self._registry.engines_of(entry):
            memory = sum(held.resident for engine in engines if (held := engine.memory()))
            engine = (self._registry.loaded(entry) or engines[0]).name
            return ModelStatus("loaded", present, memory=memory, engine=engine, self_check=checked)
        if failure := self._registry.failure(entry) or (own.error if own else None):
            return ModelStatus("failed", present, problem=explain(failure), self_check=checked)
        if not present and "path" in entry.source and not entry.adapter:  # Nothing can be fetched.
            return ModelStatus("failed")
        return ModelStatus("ready" if present else "not downloaded", present, self_check=checked)

    def variant_that_runs(self, entry: Entry) -> Variant | None:
        """Finds the backend that runs it, or None if the files on this machine cannot tell."""
        with suppress(UserError, OSError):
            backend = BACKENDS[entry.backend](entry)
            if backend.local and backend.present():  # Or the preview would wait for a hub.
                preview = self._registry.preview(entry, Job())
                return self._registry.fallbacks.expected(entry) if preview.inspected else None
        return None

    def engines_of(self, entry: Entry) -> list[Backend]:
        """Lists the model's loaded engines, such as one with a chat column's own precision."""
        return self._registry.engines_of(entry)

    def download(self, entry: Entry, user: User = AT_THE_MACHINE) -> Job:
        def fetch(job: Job) -> None:
            attempt = self._registry.fallbacks.attempt
            attempt(Variant.of(entry), partial(self._registry.fetch, job=job))

        return self._start(entry, user, fetch)

    def load(self, entry: Entry, user: User = AT_THE_MACHINE) -> Job:
        return self._start(entry, user, partial(self._registry.load, entry))

    def cancel(self, entry: Entry, user: User) -> None:
        if job := self._jobs.get(load_keys(entry)):
            user.require_control(job.owner)
            job.cancel()

    def unload(self, entry: Entry) -> None:
        with self._lock:
            job = self._jobs.get(load_keys(entry))
            if job and not job.finished:
                raise UserError("{model} is being prepared. Cancel that first.", model=entry.name)
            self._registry.unload(entry)
            self._jobs.pop(load_keys(entry), None)

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()

    def _start(self, entry: Entry, user: User, work: Callable[[Job], object]) -> Job:
        def work_and_look_again(job: Job) -> None:
            try:
                self._registry.forget_failure(entry)
                work(job)
            finally:
                self._previews.refresh()

        with self._lock:
            key = load_keys(entry)
            job = self._jobs.get(key)
            if job is None or job.finished:
                job = self._jobs[key] = Job(owner=user.id).start(work_and_look_again)
            return job
