"""The parent's side of a serving worker: many streams over one pipe."""

import itertools
import queue
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from backends.contract import Chunk, Done, Event, Memory, Request, Started
from backends.process import Child
from common.errors import UserError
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
        self._streams: dict[int, queue.SimpleQueue[Event | Message]] = {}
        self._death: Message | None = None
        self._closing = False
        threading.Thread(target=self._route, daemon=True).start()

    def _route(self) -> None:
        for message in self.child.messages():
            if stream := self._streams.get(message.get("id", -1)):
                failed = "error" in message
                stream.put(
                    Message.from_json(message["error"])
                    if failed
                    else EVENTS[message["event"]](**message["fields"])
                )
        unloaded = msg("The model was unloaded. Try again, and it loads anew.")
        self._death = unloaded if self._closing else self.child.death().message
        self.child.close()
        for stream in list(self._streams.values()):
            stream.put(self._death)

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        request_id = next(self._ids)
        events = self._streams[request_id] = queue.SimpleQueue()
        if self._death:
            events.put(self._death)

        def cancel() -> None:
            self.child.send({"id": request_id, "cancel": True})

        generation = request.generation.model_dump()
        self.child.send({"id": request_id, "messages": request.messages, "generation": generation})
        event: Event | Message | None = None
        try:
            with job.on_cancel(cancel):
                while not isinstance(event, Done):
                    if isinstance(event := events.get(), Message):
                        raise UserError(event)
                    yield event
        finally:
            del self._streams[request_id]
            if not isinstance(event, Done):
                cancel()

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
