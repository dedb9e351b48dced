"""One chat completion: a background job, watched from the event loop and told in OpenAI's words."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from api.asking import Asked
from api.errors import ApiError
from assistants.assistant import Assistant
from backends.kinds import BACKENDS
from backends.registry import Registry
from catalog.schema import Entry
from common.jobs import Job
from runs.forcing import require_forcing_before_a_load
from runs.replies import answer, new_record

OWNER = "api"  # In a model's queue, all who hold the one key count as one user.


class Completion:
    def __init__(self, entry: Entry, asked: Asked) -> None:
        settings = dict(asked.settings)
        if asked.no_limit and BACKENDS[entry.backend].local:  # A server's context is not known.
            settings["max_new_tokens"] = entry.engine.context_length
        self._entry, self._asked = entry.with_values({"generation": settings}), asked
        self._record, self.job = new_record(entry, ""), Job(owner=OWNER)
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()

    def run(self, registry: Registry) -> None:
        """In a thread of its own."""
        self.job.run(lambda job: self._answer(registry, job))
        self._wake()

    def _answer(self, registry: Registry, job: Job) -> None:
        entry, messages = self._entry, self._asked.messages
        messages = Assistant(entry).request_for(messages).messages
        require_forcing_before_a_load(entry, registry, job)
        with registry.use(entry, job) as loaded:
            answer(loaded, entry, messages, self._record, job, self._wake, may_rearrange=False)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._changed.set)

    async def _change(self) -> None:
        await self._changed.wait()
        self._changed.clear()

    async def ready(self) -> None:
        """Until the status is known: for a stream, that is at its first token."""
        while not (self.job.finished or (self._asked.stream and self._record.chunks)):
            await self._change()
        if self.job.error and not (self._asked.stream and self._record.chunks):
            raise ApiError.of(self.job.error)

    def whole(self) -> dict[str, Any]:
        record = self._record
        message = {"role": "assistant", "content": record.text}
        message |= {"reasoning_content": record.reasoning} if record.reasoning else {}
        choice = {"index": 0, "message": message, "finish_reason": record.finish_reason}
        return self._framed(
            "chat.completion", [choice], usage=self._usage(), ignored=self._ignored()
        )

    async def events(self) -> AsyncIterator[str]:
        record, sent = self._record, {"reasoning_content": 0, "content": 0}
        yield self._chunk({"role": "assistant", "content": ""})
        while True:
            finished = self.job.finished
            for key, text in (("reasoning_content", record.reasoning), ("content", record.text)):
                if new := text[sent[key] :]:
                    sent[key] = len(text)
                    yield self._chunk({key: new})
            if finished:
                break
            await self._change()
        if self.job.error:
            yield _event(ApiError.of(self.job.error).body())
        elif not self.job.cancelled:
            yield self._chunk({}, record.finish_reason, ignored=self._ignored())
            if self._asked.include_usage:
                yield _event(self._framed("chat.completion.chunk", [], usage=self._usage()))
            yield "data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, str], reason: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return _event(self._framed("chat.completion.chunk", [choice], **more))

    def _framed(self, kind: str, choices: list[Any], **more: object) -> dict[str, Any]:
        record = self._record
        about = {"id": f"chatcmpl-{record.id}", "object": kind, "created": int(record.created_at)}
        return {**about, "model": record.model, "choices": choices, **more}

    def _ignored(self) -> list[str]:
        return self._record.ignored + self._asked.ignored

    def _usage(self) -> dict[str, Any] | None:
        sent = self._record.prompt_tokens
        out = self._record.output_tokens
        thought = self._record.reasoning_tokens
        if sent is None or out is None:
            return None
        details = {"completion_tokens_details": {"reasoning_tokens": thought}} if thought else {}
        usage = {"prompt_tokens": sent, "completion_tokens": out, "total_tokens": sent + out}
        if (reused := self._record.cached_tokens) is not None:
            details["prompt_tokens_details"] = {"cached_tokens": reused}
        return {**usage, **details}


def _event(data: object) -> str:
    return f"data: {json.dumps(data)}\n\n"
