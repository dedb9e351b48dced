"""`/v1/responses`: its request, and its reply whole or as events. Nothing is kept between two."""

import json
from collections.abc import AsyncIterator, Iterator
from itertools import count
from typing import Any

from api.asking import Asked, Keys, given_keys, read_asked, read_form, refuse_any, unread_form_keys
from api.completion import Completion
from api.errors import ApiError
from api.messages import (
    numbered,
    read_content,
    read_message,
    read_text,
    read_tool_call,
    unread_keys,
)
from api.output import Part
from backends.contract import ChatMessage
from common.i18n import msg

KEYS = Keys("input", "max_output_tokens", "text.format")
NOT_OFFERED: dict[str, tuple[object, ...]] = {
    "background": (False,),
    "prompt": (),
    "top_logprobs": (0,),
}
NEED_STORED_REPLIES = ("previous_response_id", "conversation")
OWN_KEYS = {"input", "instructions", "text", KEYS.length, *NOT_OFFERED}
NOTHING_IS_STORED = msg(
    "Abreast stores no responses. Send the whole conversation in input, with each message's text."
)
# For each kind of part: how its item's id begins, and how the types of its events begin.
ID_PREFIXES = {"reasoning": "rs", "text": "msg", "call": "fc"}
EVENTS = {"reasoning": "reasoning_text", "text": "output_text", "call": "function_call_arguments"}

Event = tuple[str, dict[str, Any]]  # Its type after "response.", and its fields.


def read_request(sent: object) -> Asked:
    given = given_keys(sent)
    for key in NEED_STORED_REPLIES:
        if key in given:
            raise ApiError(400, NOTHING_IS_STORED, key)
    refuse_any(given, NOT_OFFERED)
    if given.get("truncation") == "disabled":
        del given["truncation"]
    text = given.get("text", {})
    form = read_form(text.get("format") if isinstance(text, dict) else False, KEYS.form)
    messages = _messages(given)
    passed_over = [f"text.{key}" for key, value in text.items() if value and key != "format"]
    passed_over += unread_form_keys(text.get("format"), KEYS.form)
    if isinstance(given["input"], list):
        passed_over += unread_keys([item for item in given["input"] if "role" in item], "input")
    return read_asked(given, KEYS, messages, form, OWN_KEYS, passed_over)


def _messages(given: dict[str, Any]) -> list[ChatMessage]:
    messages: list[ChatMessage] = []
    if given.get("instructions"):
        instructions = read_text(given["instructions"], "instructions")
        messages.append({"role": "system", "content": instructions})
    if isinstance(given.get("input"), str):
        return [*messages, {"role": "user", "content": read_text(given["input"], "input")}]
    for item, field in numbered(given.get("input"), "input"):
        match item.get("type") or "message":
            case "message":
                messages.append(read_message(item, field))
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": ""})
                call = read_tool_call(_call_id(item, field), item, field)
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output":
                output = read_content(item.get("output"), f"{field}.output")
                call_id = _call_id(item, field)
                messages.append({"role": "tool", "content": output, "tool_call_id": call_id})
            case "reasoning":  # A model is never shown its earlier reasoning.
                pass
            case "item_reference":
                raise ApiError(400, NOTHING_IS_STORED, "input")
            case _:
                said = msg("{key} must be a message, a function call or its output.", key=field)
                raise ApiError(400, said, "input")
    if not messages:
        said = msg("{key} must be a list of one or more messages.", key="input")
        raise ApiError(400, said, "input")
    return messages


def _call_id(item: dict[str, Any], field: str) -> str:
    return read_text(item.get("call_id"), f"{field}.call_id")


def whole(completion: Completion) -> dict[str, Any]:
    status = _status(completion)
    output = [_item(part, part.text, status) for part in completion.output.parts]
    response = _response(completion, status) | {"output": output, "usage": _usage(completion)}
    if status == "incomplete":
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    return response | completion.remarks()


async def events(completion: Completion) -> AsyncIterator[str]:
    numbers = count()
    async for kind, fields in _events(completion):
        name = "error" if kind == "error" else f"response.{kind}"
        data = {"type": name, "sequence_number": next(numbers), **fields}
        yield f"event: {name}\ndata: {json.dumps(data)}\n\n"


async def _events(completion: Completion) -> AsyncIterator[Event]:
    for kind in ("created", "in_progress"):
        yield kind, {"response": _response(completion, "in_progress")}
    places: dict[Part, int] = {}
    async for part, new in completion.growth():
        if part not in places:
            places[part] = len(places)
            for event in _opening(part, places[part]):
                yield event
        yield f"{EVENTS[part.kind]}.delta", _inside(part, places[part]) | {"delta": new}
    if completion.job.error:
        # The official client raises for an event with this key, and for no other.
        error = ApiError.of(completion.job.error).body()["error"]
        yield "error", {"code": error["type"], "message": error["message"], "error": error}
    elif not completion.job.cancelled:
        status = _status(completion)
        for part, place in places.items():
            for event in _closing(part, place, status):
                yield event
        yield status, {"response": whole(completion)}


def _opening(part: Part, place: int) -> Iterator[Event]:
    item = _item(part, "", "in_progress")
    if part.kind != "call":
        item["content"] = []
    yield "output_item.added", {"output_index": place, "item": item}
    if part.kind != "call":
        yield "content_part.added", _inside(part, place) | {"part": _content(part, "")}


def _closing(part: Part, place: int, status: str) -> Iterator[Event]:
    inside = _inside(part, place)
    if part.kind == "call":
        yield "function_call_arguments.done", inside | {"name": part.name, "arguments": part.text}
    else:
        yield f"{EVENTS[part.kind]}.done", inside | {"text": part.text}
        yield "content_part.done", inside | {"part": _content(part, part.text)}
    yield "output_item.done", {"output_index": place, "item": _item(part, part.text, status)}


def _inside(part: Part, place: int) -> dict[str, Any]:
    """Returns the fields by which an event names its part."""
    fields: dict[str, Any] = {"item_id": _item_id(part), "output_index": place}
    if part.kind != "call":
        fields["content_index"] = 0
    return fields | ({"logprobs": []} if part.kind == "text" else {})


def _item_id(part: Part) -> str:
    return f"{ID_PREFIXES[part.kind]}_{part.id}"


def _item(part: Part, text: str, status: str) -> dict[str, Any]:
    item = {"id": _item_id(part), "status": status}
    if part.kind == "call":
        call = {"call_id": part.call_id, "name": part.name, "arguments": text}
        return {"type": "function_call", **item, **call}
    if part.kind == "reasoning":
        return {"type": "reasoning", **item, "summary": [], "content": [_content(part, text)]}
    return {"type": "message", **item, "role": "assistant", "content": [_content(part, text)]}


def _content(part: Part, text: str) -> dict[str, Any]:
    content = {"type": EVENTS[part.kind], "text": text}
    return {**content, "annotations": []} if part.kind == "text" else content


def _status(completion: Completion) -> str:
    return "completed" if completion.record.finish_reason == "stop" else "incomplete"


def _response(completion: Completion, status: str) -> dict[str, Any]:
    tools = completion.asked.tools
    offered = [tool["function"] for tool in tools.for_a_server["tools"]] if tools else []
    return {
        "id": f"resp_{completion.id}",
        "object": "response",
        "created_at": completion.created,
        "model": completion.asked.model,
        "status": status,
        "error": None,
        "incomplete_details": None,
        "output": [],
        "tools": [{"type": "function", **function} for function in offered],
        "tool_choice": "required" if tools and tools.required else "auto",
        "parallel_tool_calls": False,
        "store": False,
    }


def _usage(completion: Completion) -> dict[str, Any] | None:
    record = completion.record
    sent, out = record.prompt_tokens, record.output_tokens
    if sent is None or out is None:
        return None
    return {
        "input_tokens": sent,
        "input_tokens_details": {
            "cached_tokens": record.cached_tokens or 0,
            "cache_write_tokens": 0,
        },
        "output_tokens": out,
        "output_tokens_details": {"reasoning_tokens": record.reasoning_tokens or 0},
        "total_tokens": sent + out,
    }
