"""What a request asks for, and the reading of the keys that both kinds of request have."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from api.errors import ApiError
from api.messages import read_text
from api.tools import Tools, read_tools
from backends.contract import ChatMessage
from catalog.answer_forms import UNFORCED
from catalog.fields import FIELDS, checked
from catalog.settings import MAX_SEED, limits
from common.errors import UserError
from common.i18n import msg

NO_LIMIT = -1  # As an answer length.
SAME_NAME = ("temperature", "top_p", "top_k", "seed", "stop", "ignore_eos")
PENALTIES = ("presence_penalty", "frequency_penalty", "repetition_penalty")
ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls")
ABOUT_REASONING = ("reasoning", "reasoning_effort", "enable_thinking", "chat_template_kwargs")
READ_HERE = {"model", "stream", "stream_options", *SAME_NAME, *PENALTIES}
READ_HERE |= {*ABOUT_TOOLS, *ABOUT_REASONING}
# These change no answer on any server. Every other key that is not read is listed as ignored.
BOOKKEEPING = {"user", "metadata", "safety_identifier", "service_tier", "prediction", "include"}
BOOKKEEPING |= {"prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"}
USUALLY_OFF = ("store", "echo")  # For these, unlike `think` or `do_sample`, false asks for nothing.


class _Options(BaseModel):
    include_usage: bool | None = None


class _Switches(BaseModel, extra="allow"):
    enable_thinking: bool | None = None


class _Reasoning(BaseModel, extra="allow"):
    effort: str | None = None


class _Body(BaseModel):
    model: str
    stream: bool = False
    stream_options: _Options = _Options()
    chat_template_kwargs: _Switches = _Switches()
    enable_thinking: bool | None = None
    reasoning_effort: str | None = None
    reasoning: _Reasoning = _Reasoning()


@dataclass(frozen=True)
class Keys:
    """What one kind of request calls the things that both kinds have."""

    messages: str
    length: str
    form: str


@dataclass(frozen=True)
class Asked:
    model: str
    messages: list[ChatMessage]
    settings: dict[str, Any]  # Without the form.
    form: dict[str, Any]  # The settings that force the answer or free it. Empty if none is named.
    tools: Tools | None
    stream: bool
    include_usage: bool
    no_limit: bool  # The answer may fill the context.
    ignored: list[str]
    keys: Keys


def given_keys(sent: object) -> dict[str, Any]:
    """Returns the request's keys that are not null."""
    if not isinstance(sent, dict):
        raise ApiError(400, msg("The body must be a JSON object."))
    return {key: value for key, value in sent.items() if value is not None}


def refuse_any(given: dict[str, Any], not_offered: dict[str, tuple[object, ...]]) -> None:
    """`not_offered` has each key with the values that ask for nothing."""
    for key, harmless in not_offered.items():
        if key in given and given[key] not in harmless:
            raise ApiError(400, msg("Abreast does not offer {key}. Leave it out.", key=key), key)


def read_asked(
    given: dict[str, Any],
    keys: Keys,
    messages: list[ChatMessage],
    form: dict[str, Any],
    own_keys: Collection[str],
    passed_over: list[str],
) -> Asked:
    """Reads the keys that both kinds of request have.

    The request's own reader has dealt with `own_keys`, and found no use for `passed_over`.
    """
    try:
        body = _Body.model_validate(given)
    except ValidationError as error:
        raise _malformed(error) from None
    known = {*READ_HERE, *BOOKKEEPING, *own_keys}
    ignored = [key for key in given if key not in known and _asks_for_something(key, given[key])]
    ignored += [*_unheeded_reasoning_keys(body), *passed_over]
    tools = read_tools(given, ignored)
    return Asked(
        read_text(body.model, "model"),
        messages,
        _settings(given, keys.length) | _thinking(body),
        form,
        tools,
        body.stream,
        include_usage=bool(body.stream_options.include_usage),
        no_limit=given.get(keys.length) == NO_LIMIT,
        ignored=ignored,
        keys=keys,
    )


def _asks_for_something(key: str, value: object) -> bool:
    return value not in ([], {}, "") and not (value is False and key in USUALLY_OFF)


def _malformed(error: ValidationError) -> ApiError:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    detail = msg("Send an object") if first["type"] == "model_type" else first["msg"]
    return ApiError.at(key, msg("{key}: {detail}.", key=key, detail=detail))


def _thinking(body: _Body) -> dict[str, bool]:
    by_effort = False if "none" in (body.reasoning_effort, body.reasoning.effort) else None
    switches = (body.chat_template_kwargs.enable_thinking, body.enable_thinking, by_effort)
    return next(({"thinking": on} for on in switches if on is not None), {})


def _unheeded_reasoning_keys(body: _Body) -> list[str]:
    """Reasoning is on or off here, and has no levels."""
    efforts = {"reasoning_effort": body.reasoning_effort, "reasoning.effort": body.reasoning.effort}
    return [
        *(key for key, effort in efforts.items() if effort not in (None, "none")),
        *(f"reasoning.{key}" for key in body.reasoning.model_extra or ()),
        *(f"chat_template_kwargs.{key}" for key in body.chat_template_kwargs.model_extra or ()),
    ]


def read_form(asked: object, key: str) -> dict[str, Any]:
    """Returns the settings for a `response_format`, or for the flatter `text.format`."""
    match asked:
        case None:
            return {}
        case {"type": "text"}:
            return UNFORCED
        case {"type": "json_object"}:
            return forced_to({"type": "object"}, key)
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            return forced_to(schema, key)
        case {"type": "json_schema", "schema": dict(schema)}:
            return forced_to(schema, key)
    said = msg(
        "{key} must have the type text, json_object or json_schema. The last needs a schema.",
        key=key,
    )
    raise ApiError.at(key, said)


def unread_form_keys(asked: object, key: str) -> list[str]:
    """Names a form's description, which no model gets, as only the schema is forced."""
    match asked:
        case {"json_schema": {"description": description}} if description:
            return [f"{key}.json_schema.description"]
        case {"description": description} if description:
            return [f"{key}.description"]
    return []


def forced_to(schema: dict[str, Any], key: str) -> dict[str, Any]:
    try:
        return UNFORCED | {"json_schema": checked("json_schema", schema, called=key)}
    except UserError as error:
        raise ApiError.at(key, error.message) from None


def _settings(given: dict[str, Any], length: str) -> dict[str, Any]:
    settings = {key: given[key] for key in (*SAME_NAME, *PENALTIES) if key in given}
    if given.get(length, NO_LIMIT) != NO_LIMIT:
        settings["max_new_tokens"] = given[length]
    # Values that other servers take, and that mean something here too.
    if settings.get("top_k") == -1:
        settings["top_k"] = 0
    if isinstance(seed := settings.get("seed"), int):
        settings["seed"] = seed % (MAX_SEED + 1)
    least_top_p = limits(FIELDS["top_p"])[0]
    if isinstance(top_p := settings.get("top_p"), int | float) and 0 <= top_p < least_top_p:
        settings["top_p"] = least_top_p
    for key, value in settings.items():
        param = length if key == "max_new_tokens" else key
        try:
            settings[key] = checked(key, value, called=param)
        except UserError as error:
            raise ApiError(400, error.message, param=param) from None
    return settings
