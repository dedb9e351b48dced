"""A backend for known clocks and for faults. It is one class, as any new backend is."""

import threading
from typing import ClassVar

from backends.contract import Backend, Footprint, Memory, require_room
from backends.events import Chunk, Done, Started
from backends.local.backend import COMMON_SETTINGS
from common import clock
from common.units import MB


class ScriptedBackend(Backend):
    name = "scripted"
    honours = COMMON_SETTINGS - {"frequency_penalty"}
    size = 10 * MB
    log: ClassVar[list]
    requests: ClassVar[list]
    may_load: ClassVar[threading.Event]
    may_finish: ClassVar[threading.Event]

    @classmethod
    def fresh(cls):
        state = {
            "log": [],
            "requests": [],
            "may_load": threading.Event(),
            "may_finish": threading.Event(),
        }
        state["may_load"].set()
        state["may_finish"].set()
        return type(cls.__name__, (cls,), state)

    closed = False

    def footprint(self, job):
        return Footprint(peak_memory=self.size)

    def memory_with(self, engine, requests):
        return self.size

    def load(self, job, room):
        require_room(self.size, room, job)
        self.log.append(("load", self.entry.id))
        while not self.may_load.wait(0.005):
            if job.cancelled:
                self.close()
            job.check()

    def stream(self, request, job):
        self.requests.append((self.entry.id, request))
        yield from self.script(request, job)

    def script(self, request, job):
        yield Started(clock.now(), 5, request.generation.max_new_tokens)
        yield Chunk(clock.now(), 1, f"{self.entry.id} says ")
        while not self.may_finish.wait(0.005):
            if job.cancelled:
                yield Done("cancelled")
                return
        assert not self.closed
        yield Chunk(clock.now(), 2, request.messages[-1]["content"])
        yield Done("stop")

    def exact_prompt(self, tokens, seed, number):
        return [{"role": "user", "content": f"{tokens} {number}"}]

    @property
    def usable(self):
        return not self.closed

    def memory(self):
        return None if self.closed else Memory(self.size, self.size)

    def close(self):
        if not self.closed:
            self.closed = True
            self.log.append(("close", self.entry.id))
