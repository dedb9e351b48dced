"""`/v1/chat/completions`: its request, and its reply whole or in chunks."""

import json
from collections.abc import AsyncIterator
from typing import Any

from api.asking import Asked, Keys, given_keys, read_asked, read_form, refuse_any, unread_form_keys
from api.completion import Completion
from api.errors import ApiError
from api.messages import numbered, read_message, unread_keys
from api.output import Part

# What Abreast does not offer, each with the values that ask for nothing.
NOT_OFFERED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "logprobs": (False,),
    "logit_bias": ({},),
    "modalities": (["text"],),
    "audio": (),
}
OWN_KEYS = {"messages", "response_format", "max_tokens", "max_completion_tokens", "function_call"}
FIELD_OF = {"reasoning": "reasoning_content", "text": "content"}


def read_request(sent: object) -> Asked:
    given = given_keys(sent)
    refuse_any(given, NOT_OFFERED)
    if given.get("functions"):  # What `tools` has replaced.
        refuse_any(given, {"function_call": ("none", "auto")})
    length = "max_completion_tokens" if "max_completion_tokens" in given else "max_tokens"
    keys = Keys("messages", length, "response_format")
    messages = [read_message(*one) for one in numbered(given.get("messages"), "messages")]
    form = read_form(given.get("response_format"), keys.form)
    passed_over = unread_keys(given["messages"], "messages")
    passed_over += unread_form_keys(given.get("response_format"), keys.form)
    if "max_tokens" in given and given["max_tokens"] != given[length]:
        passed_over.append("max_tokens")
    return read_asked(given, keys, messages, form, {*OWN_KEYS, *NOT_OFFERED}, passed_over)


def whole(completion: Completion) -> dict[str, Any]:
    parts = completion.output.parts
    calls = [_call(part, part.text) for part in parts if part.kind == "call"]
    message: dict[str, Any] = {"role": "assistant", "content": None if calls else ""}
    message |= {FIELD_OF[part.kind]: part.text for part in parts if part.kind != "call"}
    if calls:
        message["tool_calls"] = calls
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(completion)}
    more = {"usage": _usage(completion), **completion.remarks()}
    return _framed(completion, "chat.completion", [choice], more)


async def events(completion: Completion) -> AsyncIterator[str]:
    def chunk(delta: dict[str, Any], reason: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return _event(_framed(completion, "chat.completion.chunk", [choice], more))

    yield chunk({"role": "assistant", "content": ""})
    numbers: dict[Part, int] = {}  # Of the calls that have begun.
    async for part, new in completion.growth():
        if part.kind != "call":
            yield chunk({FIELD_OF[part.kind]: new})
        elif part in numbers:
            yield chunk({"tool_calls": [{"index": numbers[part], "function": {"arguments": new}}]})
        else:
            numbers[part] = len(numbers)
            yield chunk({"tool_calls": [{"index": numbers[part], **_call(part, new)}]})
    if completion.job.error:
        yield _event(ApiError.of(completion.job.error).body())
    elif not completion.job.cancelled:
        yield chunk({}, _finish_reason(completion), **completion.remarks())
        if completion.asked.include_usage:
            usage = {"usage": _usage(completion)}
            yield _event(_framed(completion, "chat.completion.chunk", [], usage))
        yield "data: [DONE]\n\n"


def _call(part: Part, arguments: str) -> dict[str, Any]:
    function = {"name": part.name, "arguments": arguments}
    return {"id": part.call_id, "type": "function", "function": function}


def _finish_reason(completion: Completion) -> str | None:
    reason = completion.record.finish_reason
    return "tool_calls" if reason == "stop" and completion.output.has_calls else reason


def _framed(
    completion: Completion, kind: str, choices: list[Any], more: dict[str, Any]
) -> dict[str, Any]:
    about = {"id": f"chatcmpl-{completion.id}", "object": kind, "created": completion.created}
    return {**about, "model": completion.asked.model, "choices": choices, **more}


def _usage(completion: Completion) -> dict[str, Any] | None:
    record = completion.record
    sent, out, thought = record.prompt_tokens, record.output_tokens, record.reasoning_tokens
    if sent is None or out is None:
        return None
    details = {"completion_tokens_details": {"reasoning_tokens": thought}} if thought else {}
    usage = {"prompt_tokens": sent, "completion_tokens": out, "total_tokens": sent + out}
    if record.cached_tokens is not None:
        details["prompt_tokens_details"] = {"cached_tokens": record.cached_tokens}
    return {**usage, **details}


def _event(data: object) -> str:
    return f"data: {json.dumps(data)}\n\n"
