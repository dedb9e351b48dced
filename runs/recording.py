"""Writing a stream of events into its record."""

import re
from collections.abc import Iterator
from dataclasses import replace

from backends.contract import Request
from backends.events import (
    CLOSE,
    OPEN,
    Chunk,
    Done,
    Doubt,
    Event,
    Notice,
    ReasoningCut,
    Reused,
    Started,
    Usage,
)
from common import clock
from common.i18n import Message, msg
from history.records import Record
from runs.reasoning import ReasoningSplitter

# An answer that speaks of the tag has it in quotes, or as a word of a sentence. That is no match.
_CLOSING = re.compile(rf"(?<![`'\"“(])(?<!\w ){CLOSE}")

OUTGROWN = msg(
    "The conversation has outgrown the context. The model kept the system prompt, "
    "and did not see the oldest turns ({count}).",
    count=0,
)
REASONING_CUT = msg(
    "The reasoning was ended after {count} tokens, to leave room for the answer. "
    "Raise the answer length to let it finish.",
    count=0,
)
NO_ANSWER = {
    "length": msg(
        "The length limit ran out during the reasoning, before the answer began. "
        "Raise the answer length, or turn reasoning off."
    ),
    "stop text": msg(
        "The reply ended during the reasoning, before the answer began, probably at a stop text. "
        "Remove the stop texts, or turn reasoning off."
    ),
    "stop": msg("The model ended its reply after the reasoning, with no answer. Ask again."),
}


class Recorder:
    """Fills a record from a reply's events, and keeps the reasoning apart from the answer."""

    def __init__(self, record: Record, request: Request) -> None:
        self._record, self._request = record, request
        self._splitter = ReasoningSplitter()
        self._tokens_before_answer: int | None = 0
        self._has_started = False
        self._answer_has_opening_tag = False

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
            case ReasoningCut():
                self._record.notices.append(replace(REASONING_CUT, values={"count": event.tokens}))
            case Notice():
                self._record.notices.append(event.message)
            case Doubt():
                self._doubt(event)
            case Done():
                self._end(event)

    def flush(self) -> None:
        """Completes the record's texts and counts. It must be called however the stream ended."""
        record = self._record
        self._add(*self._splitter.finish(), at=record.last_token_at)
        if record.reasoning and record.reasoning_tokens is None:
            if record.text:
                record.reasoning_tokens = self._tokens_before_answer
            else:
                record.reasoning_tokens = record.output_tokens

    def _start(self, start: Started) -> None:
        # A forced answer begins at once, even where the template has opened the reasoning.
        prompt = "" if self._request.generation.form else start.prompt
        self._splitter = ReasoningSplitter(prompt)
        record = self._record
        if self._has_started:  # A server refused the first try, which is no part of the wait.
            record.submitted_at = clock.now()
        self._has_started = True
        record.started_at, record.prompt_tokens = start.at, start.prompt_tokens
        record.settings["max_new_tokens"] = start.max_new_tokens
        record.sent_prompt = "" if self._request.measuring else start.prompt
        if start.dropped_messages:
            self._drop_oldest_messages(start.dropped_messages)

    def _drop_oldest_messages(self, count: int) -> None:
        """Removes the messages that did not fit the context, and adds a notice of that."""
        record = self._record
        first = 1 if record.messages[0]["role"] == "system" else 0
        dropped = record.messages[first : first + count]
        record.messages = record.messages[:first] + record.messages[first + count :]
        turns = sum(message["role"] == "user" for message in dropped)
        record.notices.append(replace(OUTGROWN, values={"count": turns}))

    def _chunk(self, chunk: Chunk) -> None:
        record = self._record
        if not record.text:
            self._tokens_before_answer = None if chunk.tokens is None else record.output_tokens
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
        may_move = self._request.may_rearrange and not self._request.generation.form
        if may_move and not record.reasoning and ">" in text:
            self._move_unopened_reasoning(max(0, len(record.text) - len(text) - len(CLOSE)))

    def _move_unopened_reasoning(self, new_from: int) -> None:
        """Makes reasoning of the text before a closing tag that had no opening tag.

        A server's template may write the opening tag, so that only the closing one arrives.
        """
        record = self._record
        closed = _CLOSING.search(record.text, new_from)
        if record.text.find(OPEN, new_from, closed.start() if closed else None) >= 0:
            self._answer_has_opening_tag = True
        is_from_a_server = record.started_at is None
        if closed and is_from_a_server and not self._answer_has_opening_tag:
            before, after = record.text[: closed.start()], record.text[closed.end() :]
            record.reasoning, record.text, record.first_answer_at = before.strip(), "", None
            self._add("", after, at=record.last_token_at)

    def _usage(self, usage: Usage) -> None:
        record = self._record
        record.prompt_tokens, record.output_tokens = usage.prompt_tokens, usage.output_tokens
        record.reasoning_tokens, record.cached_tokens = usage.reasoning_tokens, usage.cached_tokens
        record.untimed_tokens = usage.untimed_tokens

    def _doubt(self, doubt: Doubt) -> None:
        record = self._record
        record.confidence, record.check_this = doubt.confidence, doubt.check_this
        record.second_guess = doubt.second_guess

    def _end(self, done: Done) -> None:
        self.flush()
        record = self._record
        if not record.text and not record.reasoning and done.finish_reason == "stop":
            record.first_token_at = None  # No token had any content.
        elif not (record.text or record.reasoning or self._splitter.saw_tags):
            record.first_answer_at = record.first_token_at
        record.notices += self._notices_on_the_ending(done)
        record.finish_reason = done.finish_reason

    def _notices_on_the_ending(self, done: Done) -> Iterator[Message]:
        record, asked = self._record, self._request.generation
        allowed = record.settings["max_new_tokens"]
        if done.finish_reason == "length" and allowed < asked.max_new_tokens:
            yield msg(
                "The answer was cut to {count} tokens, to fit the context. "
                "Raise context_length for a longer one.",
                count=allowed,
            )
        if self._request.measuring or done.finish_reason not in ("stop", "length"):
            return
        reasoned = bool(record.reasoning or record.reasoning_tokens)
        if (reasoned or self._splitter.saw_tags) and not record.text:
            may_be_a_stop_text = done.finish_reason == "stop" and asked.stop
            yield NO_ANSWER["stop text" if may_be_a_stop_text else done.finish_reason]
