"""The body of a chat completion request, as messages and settings."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from api.errors import ApiError
from api.messages import read_messages
from backends.contract import ChatMessage
from catalog.answer_forms import UNFORCED
from catalog.fields import FIELDS, checked
from catalog.settings import MAX_SEED, limits
from common.errors import UserError
from common.i18n import msg

# What Abreast does not offer, each with the values that ask for nothing.
NOT_OFFERED: dict[str, tuple[object, ...]] = {
    "tool_choice": ("none", "auto"),
    "n": (1,),
    "logprobs": (False,),
    "logit_bias": ({},),
    "modalities": (["text"],),
    "audio": (),
}
PASSED_OVER = ("tools", "functions")  # Unless a call is required, text is a fair answer.
NO_LIMIT = -1  # As an answer length.
SAME_NAME = ("temperature", "top_p", "top_k", "seed", "stop", "ignore_eos")
PENALTIES = ("presence_penalty", "frequency_penalty", "repetition_penalty")


class _Options(BaseModel):
    include_usage: bool | None = None


class _Switches(BaseModel):
    enable_thinking: bool | None = None


class _Body(BaseModel):
    model: str
    stream: bool = False
    stream_options: _Options = _Options()
    chat_template_kwargs: _Switches = _Switches()


@dataclass(frozen=True)
class Asked:
    model: str
    messages: list[ChatMessage]
    settings: dict[str, Any]
    stream: bool
    include_usage: bool
    no_limit: bool  # The answer may fill the context.
    ignored: list[str]


def read_request(sent: object) -> Asked:
    if not isinstance(sent, dict):
        raise ApiError(400, msg("The body must be a JSON object."))
    given = {key: value for key, value in sent.items() if value is not None}
    calling = {"function_call": NOT_OFFERED["tool_choice"]} if given.get("functions") else {}
    for key, harmless in (NOT_OFFERED | calling).items():
        if key in given and given[key] not in harmless:
            raise ApiError(400, msg("Abreast does not offer {key}. Leave it out.", key=key), key)
    try:
        body = _Body.model_validate(given)
    except ValidationError as error:
        raise _malformed(error) from None
    messages = read_messages(given.get("messages"))
    length = "max_completion_tokens" if "max_completion_tokens" in given else "max_tokens"
    settings = _settings(given, length) | _form(given.get("response_format"))
    if body.chat_template_kwargs.enable_thinking is not None:
        settings["thinking"] = body.chat_template_kwargs.enable_thinking
    return Asked(
        body.model,
        messages,
        settings,
        body.stream,
        include_usage=bool(body.stream_options.include_usage),
        no_limit=given.get(length) == NO_LIMIT,
        ignored=[key for key in PASSED_OVER if given.get(key)],
    )


def _malformed(error: ValidationError) -> ApiError:
    first = error.errors()[0]
    key, param = ".".join(map(str, first["loc"])), str(first["loc"][0])
    detail = msg("Send an object") if first["type"] == "model_type" else first["msg"]
    return ApiError(400, msg("{key}: {detail}.", key=key, detail=detail), param=param)


def _form(asked: object) -> dict[str, Any]:
    """Whatever is asked takes the place of the model's own form."""
    match asked:
        case None:
            return {}
        case {"type": "text"}:
            return UNFORCED
        case {"type": "json_object"}:
            schema = {"type": "object"}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            pass
        case _:
            said = msg(
                "response_format must have the type text, json_object or json_schema. "
                "The last needs an object in json_schema.schema."
            )
            raise ApiError(400, said, "response_format")
    try:
        return UNFORCED | {"json_schema": checked("json_schema", schema, called="response_format")}
    except UserError as error:
        raise ApiError(400, error.message, "response_format") from None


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
