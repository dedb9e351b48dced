"""The parent's side of a serving worker: many streams over one pipe."""

import itertools
import queue
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from backends.contract import ChatMessage, Memory, Request
from backends.events import Chunk, Done, Event, Started
from backends.process import Child
from common.errors import BadRequest, UserError
from common.i18n import Message, msg
from common.jobs import Job, Progress

EVENTS: dict[str, type[Event]] = {kind.__name__: kind for kind in (Started, Chunk, Done)}


class WorkerLink:
    def __init__(
        self, module: str, spec: Mapping[str, Any], env: Mapping[str, str], job: Job
    ) -> None:
        """Returns once the model is loaded."""
        self.child = Child(module, spec, env)
        try:
            self.abilities: dict[str, bool] = self.child.result(job, Progress(msg("Loading")))
        except BaseException:
            self.child.close()
            raise
        self._ids = itertools.count()
        self._inboxes: dict[int, queue.SimpleQueue[dict[str, Any]]] = {}
        self._death: dict[str, Any] | None = None
        self._closing = False
        threading.Thread(target=self._route, daemon=True).start()

    def _route(self) -> None:
        for message in self.child.messages():
            if inbox := self._inboxes.get(message.get("id", -1)):
                inbox.put(message)
        unloaded = msg("The model was unloaded. Try again, and it loads anew.")
        self._death = {
            "error": (unloaded if self._closing else self.child.death().message).to_json()
        }
        self.child.close()
        for inbox in list(self._inboxes.values()):
            inbox.put(self._death)

    @contextmanager
    def _exchange(self, **question: object) -> Iterator[tuple[int, Callable[[], Any]]]:
        """Gives the question's id, and a function that waits for its next answer."""
        number = next(self._ids)
        inbox = self._inboxes[number] = queue.SimpleQueue()
        if self._death:
            inbox.put(self._death)

        def receive() -> Any:
            if "error" in (message := inbox.get()):
                kind = BadRequest if message.get("bad_request") else UserError
                raise kind(Message.from_json(message["error"]))
            return message

        self.child.send({"id": number, **question})
        try:
            yield number, receive
        finally:
            del self._inboxes[number]

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        generation = request.generation.model_dump()
        with self._exchange(**vars(request) | {"generation": generation}) as (number, receive):
            cancel = partial(self.child.send, {"id": number, "cancel": True})
            event = None
            try:
                with job.on_cancel(cancel):
                    while not isinstance(event, Done):
                        message = receive()
                        yield (event := EVENTS[message["event"]](**message["fields"]))
            finally:
                if not isinstance(event, Done):
                    cancel()

    def exact_prompt(self, *arguments: int | bool | None) -> list[ChatMessage]:
        with self._exchange(exact_prompt=arguments) as (_, receive):
            return list(receive()["messages"])

    def cpu_seconds(self) -> float | None:
        try:
            times = psutil.Process(self.child.pid).cpu_times()
        except psutil.Error:
            return None
        return times.user + times.system

    def memory(self) -> Memory | None:
        try:
            info = psutil.Process(self.child.pid).memory_info()
            status = Path(f"/proc/{self.child.pid}/status")
            peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        except (psutil.Error, OSError):
            return None
        highest = int(peak[1]) * 1024 if peak else getattr(info, "peak_wset", 0)
        return Memory(info.rss, max(highest, info.rss))

    def close(self) -> None:
        self._closing = True
        self.child.kill()
