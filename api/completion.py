"""One reply to a caller: a background job, watched from the event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice
from typing import Any

from api.asking import Asked
from api.callers_form import doubts_of
from api.engine_choice import able_to_force
from api.errors import ApiError
from api.output import Output, Part
from api.preparing import Prepared, prepare
from assistants.assistant import Assistant
from backends.contract import ToolsRefused
from backends.events import Event, ToolCallPart
from backends.host import activity
from backends.kinds import BACKENDS
from backends.registry import Registry
from common.i18n import Message, joined, msg
from common.jobs import Job
from runs.forcing import require_forcing_before_a_load
from runs.passages import passages_as_json
from runs.recording import NO_ANSWER
from runs.replies import answer, new_record, reply_unasked

OWNER = "api"  # In a model's queue, all who hold the one key count as one user.
LONGEST_WAIT_S = 120  # For a gap between a speed test's rounds.
MOST_IGNORED = 100  # A reply lists no more keys than this.


class Completion:
    def __init__(self, assistant: Assistant, asked: Asked, warning: Message | None) -> None:
        self.asked, self._assistant = asked, assistant
        self.record, self.output = new_record(assistant.entry, ""), Output()
        self.id, self.created = self.record.id, int(self.record.created_at)
        self.job = Job(owner=OWNER)
        self._ignored: list[str] = []
        self._notices = [warning] if warning else []
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()

    # In a thread of its own.

    def run(self, registry: Registry) -> None:
        self.job.run(lambda _: self._answer(registry))
        self._wake()

    def _answer(self, registry: Registry) -> None:
        prepared = prepare(self._assistant, self.asked)
        if prepared.passed_tools:
            obstacle = self._ask_with_tools(prepared, registry)
            if obstacle is None:
                return
            instead = msg("So the server was asked again without the tools.")
            self._notices.append(joined(obstacle, instead))
            prepared = prepare(self._assistant, self.asked, may_pass_tools=False)
        self._ask(prepared, registry)

    def _ask_with_tools(self, prepared: Prepared, registry: Registry) -> Message | None:
        """Returns why the server has to be asked again, if it has. Then nothing was shown yet."""
        try:
            self._ask(prepared, registry)
        except ToolsRefused as refusal:
            if self.output.parts:
                raise
            return refusal.message
        return (
            None if self.output.parts else msg("The server made no call, though one was required.")
        )

    def _ask(self, prepared: Prepared, registry: Registry) -> None:
        entry, job, passed = prepared.entry, self.job, prepared.passed_tools
        self._ignored = prepared.ignored
        if prepared.may_change_engine:
            entry, notices = able_to_force(entry, registry, job)
            self._notices += notices
        require_forcing_before_a_load(entry, registry, job)
        self.record = new_record(entry, "")
        note = partial(self._note, prepared=prepared)
        if passed or not reply_unasked(entry, prepared.messages, self.record, note):
            is_local = BACKENDS[entry.backend].local
            with (
                activity.guest(job, LONGEST_WAIT_S) if is_local else nullcontext(),
                registry.use(entry, job) as loaded,
            ):
                answer(
                    loaded,
                    entry,
                    prepared.messages,
                    self.record,
                    job,
                    note,
                    may_rearrange=False,
                    tools=passed.for_a_server if passed else None,
                )
        job.check()
        self._show_the_end(prepared)

    def _note(self, event: Event, prepared: Prepared) -> None:
        """Shows what has come so far, unless the end of the reply may still change it."""
        record, output, forced = self.record, self.output, prepared.forced_tools
        is_a_call = isinstance(event, ToolCallPart)
        if self._lacks_a_required_call(prepared) and not is_a_call:
            return
        output.set("reasoning", record.reasoning)
        if not (forced or prepared.callers_form):
            output.set("text", record.text)
        elif forced and len(forced.callable) == 1 and not prepared.callers_form:
            output.set("call", record.text, forced.callable[0].name)
        if isinstance(event, ToolCallPart):
            output.add_to_call(event)
        self._wake()

    def _lacks_a_required_call(self, prepared: Prepared) -> bool:
        """Some servers, such as Ollama, take tools and pass over `tool_choice`."""
        passed = prepared.passed_tools
        return passed is not None and passed.required and not self.output.has_calls

    def _show_the_end(self, prepared: Prepared) -> None:
        text, is_whole = self.record.text, self.record.finish_reason == "stop"
        if is_whole and self._lacks_a_required_call(prepared):
            return
        if is_whole and prepared.callers_form:
            text = prepared.callers_form.text_for(self.record)
        self.output.set("reasoning", self.record.reasoning)
        call = prepared.forced_tools.call_in(text, is_whole) if prepared.forced_tools else None
        if call:
            name, arguments = call
            self.output.set("call", arguments, name)
        else:
            self.output.set("text", text)
        self.output.end()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._changed.set)

    # In the event loop.

    async def ready(self) -> None:
        """Waits until the status is known. For a stream, that is when it has something to send."""
        while not (self.job.finished or self._is_streaming()):
            await self._change()
        if self.job.error and not self._is_streaming():
            raise ApiError.of(self.job.error)

    def _is_streaming(self) -> bool:
        return self.asked.stream and bool(self.output.parts)

    async def growth(self) -> AsyncIterator[tuple[Part, str]]:
        """Yields each part as it begins and whenever it has grown, with its new text."""
        sent: dict[Part, int] = {}
        while True:
            finished = self.job.finished
            for part in list(self.output.parts):
                text, start = part.text, sent.get(part)
                if start != len(text):
                    sent[part] = len(text)
                    yield part, text[start:]
            if finished:
                return
            await self._change()

    async def _change(self) -> None:
        await self._changed.wait()
        self._changed.clear()

    def remarks(self) -> dict[str, Any]:
        """Returns the fields that Abreast adds to a finished reply."""
        ignored = dict.fromkeys((*self.record.ignored, *self._ignored, *self.asked.ignored))
        # A caller's key may be of any length, and may hold half a character.
        keys = [
            key[:100].encode(errors="replace").decode() for key in islice(ignored, MOST_IGNORED)
        ]
        notices = [*self._notices, *self.record.notices]
        if self.output.has_calls:  # The call is its answer.
            notices = [notice for notice in notices if notice not in NO_ANSWER.values()]
        remarks: dict[str, Any] = {"ignored": keys, "notices": list(map(str, notices))}
        if self._assistant.task.passage_tokens:
            remarks["passages"] = passages_as_json(self.record.messages)
        return remarks | (doubts_of(self.record) if self._assistant.method == "taught" else {})
