"""Writing a stream of events into its record."""

from backends.contract import Request
from backends.events import Chunk, Done, Event, Reused, Started, Usage
from common.i18n import msg
from compare.reasoning import CLOSE, ReasoningSplitter
from history.records import Record


class Recorder:
    def __init__(self, record: Record, request: Request) -> None:
        self._record, self._request = record, request
        self._splitter = ReasoningSplitter()
        self._before_answer: int | None = 0

    def note(self, event: Event) -> None:
        match event:
            case Started():
                self._start(event)
            case Chunk():
                self._chunk(event)
            case Usage():
                self._usage(event)
            case Reused():
                self._record.cached_tokens = event.tokens
            case Done():
                self._end(event)

    def flush(self) -> None:
        """However the stream ended."""
        record = self._record
        self._add(*self._splitter.finish(), at=record.last_token_at)
        if record.reasoning and record.reasoning_tokens is None:
            record.reasoning_tokens = self._before_answer if record.text else record.output_tokens

    def _start(self, start: Started) -> None:
        record, self._splitter = self._record, ReasoningSplitter(start.prompt)
        record.started_at, record.prompt_tokens = start.at, start.prompt_tokens
        record.settings["max_new_tokens"] = start.max_new_tokens
        record.sent_prompt = "" if self._request.measuring else start.prompt
        if start.dropped_messages:
            first = 1 if record.messages[0]["role"] == "system" else 0
            kept_from = first + start.dropped_messages
            dropped = sum(message["role"] == "user" for message in record.messages[first:kept_from])
            record.messages = record.messages[:first] + record.messages[kept_from:]
            record.notices.append(
                msg(
                    "The conversation has outgrown the context. The model kept the system prompt, "
                    "and did not see the oldest turns ({count}).",
                    count=dropped,
                )
            )

    def _chunk(self, chunk: Chunk) -> None:
        record = self._record
        if not record.text:
            self._before_answer = None if chunk.tokens is None else record.output_tokens
        if chunk.tokens != 0:
            counted, tokens = record.output_tokens, chunk.tokens
            record.output_tokens = None if tokens is None or counted is None else counted + tokens
            record.chunks += 1
            record.last_token_at = chunk.at
            if record.first_token_at is None:
                record.first_token_at = chunk.at
        reasoning, text = self._splitter.push(chunk.text)
        self._add(chunk.reasoning + reasoning, text, at=record.last_token_at)

    def _add(self, reasoning: str, text: str, at: float | None) -> None:
        record = self._record
        record.reasoning += reasoning
        if record.reasoning and not record.text:
            text = text.lstrip()
        if text and not record.text:
            reasoned = record.reasoning or self._splitter.saw_tags
            record.first_answer_at = at if reasoned else record.first_token_at
        record.text += text
        if self._request.may_rearrange and not record.reasoning and ">" in text:
            self._move_unopened_reasoning()

    def _move_unopened_reasoning(self) -> None:
        """A server's template may write the opening tag, so that only the closing one arrives."""
        record = self._record
        before, closed, after = record.text.partition(f"\n{CLOSE}")
        if closed and record.started_at is None and "<think>" not in before:
            record.reasoning, record.text, record.first_answer_at = before.strip(), "", None
            self._add("", after, at=record.last_token_at)

    def _usage(self, usage: Usage) -> None:
        record = self._record
        record.prompt_tokens, record.output_tokens = usage.prompt_tokens, usage.output_tokens
        record.reasoning_tokens, record.cached_tokens = usage.reasoning_tokens, usage.cached_tokens

    def _end(self, done: Done) -> None:
        self.flush()
        record = self._record
        if not record.text and not record.reasoning and done.finish_reason == "stop":
            record.first_token_at = None  # No token had any content.
        elif not (record.text or record.reasoning or self._splitter.saw_tags):
            record.first_answer_at = record.first_token_at
        allowed = record.settings["max_new_tokens"]
        if done.finish_reason == "length" and allowed < self._request.generation.max_new_tokens:
            record.notices.append(
                msg(
                    "The answer was cut to {count} tokens, to fit the context. "
                    "Raise context_length for a longer one.",
                    count=allowed,
                )
            )
        only_reasoned = (record.reasoning or self._splitter.saw_tags) and not record.text
        if done.finish_reason == "length" and only_reasoned and not self._request.measuring:
            record.notices.append(
                msg(
                    "The length limit ran out during the reasoning, before the answer began. "
                    "Raise the answer length, or turn reasoning off."
                )
            )
        record.finish_reason = done.finish_reason
