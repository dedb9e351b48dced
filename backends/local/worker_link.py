"""The parent's side of a serving worker: many streams over one pipe."""

import itertools
import queue
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from backends.contract import ChatMessage, Memory, Request
from backends.events import Chunk, Done, Event, ReasoningCut, Reused, Started
from backends.local import watchdog
from backends.local.process import Child
from common.errors import BadRequest, UserError
from common.i18n import Message, msg
from common.jobs import POLL_S, Cancelled, Job, Progress

EVENTS: dict[str, type[Event]] = {
    kind.__name__: kind for kind in (Started, Reused, ReasoningCut, Chunk, Done)
}
CANCEL = {"cancel": True}
IDLE_AFTER_CANCEL_S = 2  # Then nobody waits any longer for the worker to confirm it.

Inbox = queue.SimpleQueue[dict[str, Any]]


def _is_writing(last: Event | None) -> bool:
    """Whether the next token is due soon.

    It is not after the chunk of no tokens that closes a reasoning, as the engine then reads again.
    """
    return isinstance(last, Chunk) and last.tokens != 0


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
        self._inboxes: dict[int, Inbox] = {}
        self._death: dict[str, Any] | None = None
        self._closing = False
        threading.Thread(target=self._route, daemon=True).start()

    def _route(self) -> None:
        for message in self.child.messages():
            if inbox := self._inboxes.get(message.get("id", -1)):
                inbox.put(message)
        unloaded = msg("The model was unloaded. Try again, and it loads anew.")
        cause = unloaded if self._closing else self.child.death().message
        self._death = {"error": cause.to_json()}
        self.child.close()
        for inbox in list(self._inboxes.values()):
            inbox.put(self._death)

    @contextmanager
    def _exchange(self, **question: object) -> Iterator[tuple[int, Inbox]]:
        """Gives the question's id, and where its answers arrive."""
        number = next(self._ids)
        inbox = self._inboxes[number] = Inbox()
        if self._death:
            inbox.put(self._death)
        self.child.send({"id": number, **question})
        try:
            yield number, inbox
        finally:
            del self._inboxes[number]

    def _receive(self, inbox: Inbox, busy_s: float, cancelled: bool = False) -> dict[str, Any]:
        with self.child.watchdog.awaiting(busy_s):
            while True:
                try:
                    message = inbox.get(timeout=POLL_S if cancelled else None)
                    break
                except queue.Empty:
                    if self.child.watchdog.idle_s >= IDLE_AFTER_CANCEL_S:
                        raise Cancelled from None
        if "error" in message:
            kind = BadRequest if message.get("bad_request") else UserError
            raise kind(Message.from_json(message["error"]))
        return message

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        question = vars(request) | {"generation": request.generation.model_dump()}
        event, cancelled = None, False
        # Whoever cancels only leaves word here: writing to a worker that hangs could block.
        with self._exchange(**question) as (id_, inbox), job.on_cancel(partial(inbox.put, CANCEL)):
            try:
                while not isinstance(event, Done):
                    busy_s = watchdog.STEP_S if _is_writing(event) else watchdog.LONG_WORK_S
                    if (message := self._receive(inbox, busy_s, cancelled)) is CANCEL:
                        cancelled = True
                        self.child.send({"id": id_, **CANCEL})
                    else:
                        yield (event := EVENTS[message["event"]](**message["fields"]))
            finally:
                if not (cancelled or isinstance(event, Done)):
                    self.child.send({"id": id_, **CANCEL})

    def ask(self, job: Job, **question: object) -> dict[str, Any]:
        """Returns the worker's one answer. A cancel raises, and tells the worker to stop."""
        with self._exchange(**question) as (id_, inbox), job.on_cancel(partial(inbox.put, CANCEL)):
            if (message := self._receive(inbox, watchdog.LONG_WORK_S)) is CANCEL:
                self.child.send({"id": id_, **CANCEL})
                raise Cancelled
            return message

    def exact_prompt(self, *arguments: int | bool | None) -> list[ChatMessage]:
        with self._exchange(exact_prompt=arguments) as (_, inbox):
            return list(self._receive(inbox, watchdog.STEP_S)["messages"])

    def reserve(self, tokens: int, keep_prompts: bool) -> None:
        with self._exchange(reserve=[tokens, keep_prompts]) as (_, inbox):
            self._receive(inbox, watchdog.LONG_WORK_S)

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
