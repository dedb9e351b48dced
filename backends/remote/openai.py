"""Servers with OpenAI's chat API: vLLM, SGLang, llama.cpp, Ollama, Ray Serve and hosted ones."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from backends.contract import GREEDY_BELOW, ChatMessage, Request
from backends.events import ToolCallPart, Usage
from backends.remote import ollama
from backends.remote.backend import REMOTE_SETTINGS, RemoteBackend
from backends.remote.connection import Connection
from backends.remote.dialects import (
    DIALECTS,
    UNKNOWN,
    Dialect,
    Parameter,
    detect,
    sglang_takes_a_seed,
)
from backends.remote.failures import Busy, FormRefused, NoSuchRoute, Unsupported
from backends.remote.forms import SentForm, Takes
from backends.remote.pieces import Piece, count_in, text_in
from backends.remote.reply import Call
from catalog.schema import Entry
from catalog.settings import Generation
from common.errors import UserError
from common.i18n import Message
from common.jobs import Job

OTHER_LENGTH = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
NEVER_LEFT_OUT = {"model", "messages", "stream", "response_format", "tools"}
THINKING = {"thinking", "enable_thinking"}  # As in Ollama's "does not support thinking".
WANTS_A_STRICT_SCHEMA = "Invalid schema for response_format"  # OpenAI's words, under any address.


def listed_models(connection: Connection, job: Job, prefix: str = "") -> dict[str, str]:
    """Each model's owner, by its name."""
    listing = connection.describe(f"{prefix}/models", job)
    try:
        return {text_in(model, "id"): str(model.get("owned_by")) for model in listing["data"] or ()}
    except (AttributeError, KeyError, TypeError):
        raise connection.explain.stranger() from None


class OpenAIBackend(RemoteBackend):
    name = "openai"
    route = "/chat/completions"
    honours = REMOTE_SETTINGS | {"remote_model", "dialect"}
    dialects = tuple(DIALECTS)
    takes_tools = True

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._takes_a_seed = True
        self._refused: frozenset[str] = frozenset()  # The server's names for them.
        self._found_to_take: Takes | None = None  # Once a refusal has shown the dialect wrong.

    @staticmethod
    def shortest_request(model: str) -> dict[str, Any]:
        messages = [{"role": "user", "content": "Hi"}]
        return {"model": model, "messages": messages, "max_tokens": 1, "stream": True}

    @property
    def _dialect(self) -> Dialect:
        return DIALECTS.get(self.entry.dialect or self.built_with.get("dialect") or "", UNKNOWN)

    def introduce(self, job: Job) -> None:
        model, listed = self.entry.remote_model, {}
        with suppress(*(NoSuchRoute, Busy) if model else ()):  # Not every server has the list.
            listed = listed_models(self.connection, job)
        model = model or (next(iter(listed)) if len(listed) == 1 else None)
        if not model and self.entry.id not in listed:
            raise UserError(
                "Say which of the server's models to use, in remote_model: {known}.",
                known=", ".join(list(listed)[:20]) or "-",
            )
        model = model or self.entry.id
        owner = listed.get(model) or next(iter(listed.values()), "")
        dialect = self.entry.dialect or detect(self.connection, model, owner, job)
        self.built_with |= {"remote_model": model, "dialect": dialect}
        self._takes_a_seed = dialect != "sglang" or sglang_takes_a_seed(self.connection, job)

    def dropped(self, generation: Generation) -> set[str]:
        dialect, neutral = self._dialect, Generation()
        lacking = {
            "top_k": generation.top_k > dialect.most_top_k
            or (dialect.cautious and generation.top_k == neutral.top_k),
            "repetition_penalty": generation.repetition_penalty > dialect.most_repetition,
            "seed": not self._takes_a_seed,
            "thinking": generation.thinking and self._must_not_reason(generation),
        }
        return {*dialect.lacks, *(key for key, lacks in lacking.items() if lacks)}

    def _must_not_reason(self, generation: Generation) -> bool:
        return bool(generation.form) and not self._dialect.reasons_when_forced

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        sent = self._parameters(generation).items()
        # Stop texts act all the same, as they are looked for here.
        refused = [key for key, (name, _) in sent if name in self._refused and key != "stop"]
        return list(dict.fromkeys([*super().ignored(entry, generation), *refused]))

    def give_way(self, refusal: Unsupported, call: Call) -> bool:
        if isinstance(refusal, FormRefused):  # No other parameter is to blame, whatever it names.
            was_strict = call.form is not None and call.form.takes == "strict schemas"
            if was_strict or WANTS_A_STRICT_SCHEMA not in refusal.said:
                return False
            self._found_to_take = "strict schemas"
            return True
        switch = [self._dialect.thinking(True)[0]] if refusal.words & THINKING else []
        named = {*refusal.words, *switch} & (call.body.keys() - NEVER_LEFT_OUT)
        self._refused |= named
        return bool(named)

    def remarks(self, request: Request, usage: Usage, job: Job) -> Iterator[Message]:
        if self._dialect is DIALECTS["ollama"] and usage.prompt_tokens:
            model, read = self.built_with["remote_model"], usage.prompt_tokens
            yield from ollama.dropped_turns(self.connection, model, request.messages, read, job)

    def call_for(self, request: Request) -> Call:
        settings, dialect = request.generation, self._dialect
        body = {
            "model": self.built_with["remote_model"],
            "messages": request.messages,
            "stream": True,
            **dict(self._parameters(settings).values()),
            **dialect.always,
            **(request.tools or {}),
        }
        form = None
        if settings.form:
            form = SentForm.of(settings, self._found_to_take or dialect.takes)
            body["response_format"] = response_format = dialect.response_format(form.schema)
            if response_format["type"] in dialect.wants_json_named:
                body["messages"] = _with_json_named(request.messages)
        if request.measuring and dialect.no_prefix_cache:
            body[dialect.no_prefix_cache] = False
        body = {name: value for name, value in body.items() if name not in self._refused}
        shown = json.dumps(body, ensure_ascii=False, indent=2)  # The server applies the template.
        return Call(body, shown, settings.stop, tuple(body.get("stop", ())), form=form)

    def _parameters(self, settings: Generation) -> dict[str, Parameter]:
        """By setting, what there is to send."""
        dialect = self._dialect
        length = OTHER_LENGTH[dialect.length] if dialect.length in self._refused else dialect.length
        plain_penalty = dialect.cautious and settings.repetition_penalty == 1
        no_top_p = settings.top_p == 1 or settings.temperature < GREEDY_BELOW
        same_name = {
            "stream_options": {"include_usage": True},
            "temperature": settings.temperature,
            "top_p": None if dialect.top_p_samples and no_top_p else settings.top_p,
            "top_k": settings.top_k or dialect.top_k_off,
            "presence_penalty": settings.presence_penalty or None,
            "frequency_penalty": settings.frequency_penalty or None,
            "seed": settings.seed,
            "stop": list(settings.stop[: dialect.most_stops]) or None,
            "ignore_eos": settings.ignore_eos or None,
        }
        found: dict[str, Parameter] = {key: (key, value) for key, value in same_name.items()}
        found["max_new_tokens"] = length, settings.max_new_tokens
        if not plain_penalty:
            found["repetition_penalty"] = dialect.repetition, settings.repetition_penalty
        if settings.thinking is not None:
            found["thinking"] = dialect.thinking(settings.thinking)
        dropped = self.dropped(settings)
        sent = {
            key: (name, value)
            for key, (name, value) in found.items()
            if key not in dropped and value is not None
        }
        if self._must_not_reason(settings):  # Some of its models do unless they are told not to.
            sent["thinking"] = dialect.thinking(False)
        return sent

    def read(self, event: dict[str, Any]) -> Piece:
        choice = (event.get("choices") or [{}])[0]
        delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
        text, thought = _content(delta)
        reasoning = text_in(delta, "reasoning_content", "reasoning") + thought
        usage = _usage(counts) if (counts := event.get("usage")) else None
        calls = tuple(map(_tool_call_part, delta.get("tool_calls") or ()))
        ending = self.ending("stop" if reason == "tool_calls" else reason)
        return Piece(text, reasoning, usage, ending, tool_calls=calls)


def _tool_call_part(sent: dict[str, Any]) -> ToolCallPart:
    function = sent.get("function") or {}
    name, arguments = text_in(function, "name"), text_in(function, "arguments")
    return ToolCallPart(count_in(sent, "index") or 0, text_in(sent, "id"), name, arguments)


def _with_json_named(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Adds the word JSON to the last question, unless the instructions or a question have it."""
    asking = [message for message in messages if message["role"] != "assistant"]
    if not asking or any("json" in message["content"].lower() for message in asking):
        return messages
    last = asking[-1]
    named = ChatMessage(role=last["role"], content=f"{last['content']}\n\nAnswer in JSON.")
    return [named if message is last else message for message in messages]


def _content(delta: dict[str, Any]) -> tuple[str, str]:
    """The answer and the reasoning. Mistral's are a list of parts, with parts inside them."""
    if not isinstance(parts := delta.get("content"), list):
        return text_in(delta, "content"), ""
    thoughts = (_content({"content": part.get("thinking")})[0] for part in parts)
    return "".join(text_in(part, "text") for part in parts), "".join(thoughts)


def _usage(counts: dict[str, Any]) -> Usage:
    sent, out = count_in(counts, "prompt_tokens"), count_in(counts, "completion_tokens")
    thought = count_in(counts.get("completion_tokens_details") or counts, "reasoning_tokens")
    reused = count_in(counts.get("prompt_tokens_details") or {}, "cached_tokens")
    if sent and out and thought and sent + out + thought == counts.get("total_tokens"):
        out += thought  # Some count the reasoning beside the answer, and not within it.
    return Usage(sent, out, thought or None, reused)
