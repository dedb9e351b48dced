"""The body of a chat completion request, as messages and settings."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from api.errors import ApiError
from backends.contract import ChatMessage
from catalog.fields import FIELDS, checked
from catalog.settings import MAX_SEED, Text, limits
from common.errors import UserError
from common.i18n import msg

# What Abreast does not offer, each with the values that ask for nothing.
NOT_OFFERED: dict[str, tuple[object, ...]] = {
    "tools": ([],),
    "functions": ([],),
    "tool_choice": ("none", "auto"),
    "n": (1,),
    "logprobs": (False,),
    "logit_bias": ({},),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "audio": (),
}
SAME_NAME = ("temperature", "top_p", "top_k", "seed", "stop", "ignore_eos")
PENALTIES = ("presence_penalty", "frequency_penalty", "repetition_penalty")


class _Part(BaseModel):
    type: Literal["text"]
    text: Text


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Text | list[_Part]


class _Options(BaseModel):
    include_usage: bool | None = None


class _Switches(BaseModel):
    enable_thinking: bool | None = None


class _Body(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1, max_length=10_000)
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


def read_request(sent: object) -> Asked:
    if not isinstance(sent, dict):
        raise ApiError(400, msg("The body must be a JSON object."))
    given = {key: value for key, value in sent.items() if value is not None}
    for key in given.keys() & NOT_OFFERED.keys():
        if given[key] not in NOT_OFFERED[key]:
            raise ApiError(400, msg("Abreast does not offer {key}. Leave it out.", key=key), key)
    try:
        body = _Body.model_validate(given)
    except ValidationError as error:
        raise _malformed(error) from None
    settings = _settings(given)
    if body.chat_template_kwargs.enable_thinking is not None:
        settings["thinking"] = body.chat_template_kwargs.enable_thinking
    messages = list(map(_plain, body.messages))
    return Asked(
        body.model, messages, settings, body.stream, bool(body.stream_options.include_usage)
    )


def _malformed(error: ValidationError) -> ApiError:
    first = error.errors()[0]
    param = str(first["loc"][0])
    if param == "messages":
        said = msg(
            "messages must be a list of one or more system, user or assistant messages, with text "
            "only. Images, audio and tools are not offered."
        )
        return ApiError(400, said, param=param)
    return ApiError(400, msg("{key}: {detail}.", key=param, detail=first["msg"]), param=param)


def _plain(message: _Message) -> ChatMessage:
    content = message.content
    text = content if isinstance(content, str) else "\n".join(part.text for part in content)
    return {"role": "system" if message.role == "developer" else message.role, "content": text}


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    settings = {key: given[key] for key in (*SAME_NAME, *PENALTIES) if key in given}
    if (length := given.get("max_completion_tokens", given.get("max_tokens"))) is not None:
        settings["max_new_tokens"] = length
    # Values that other servers take, and that mean something here too.
    if settings.get("top_k") == -1:
        settings["top_k"] = 0
    if isinstance(seed := settings.get("seed"), int):
        settings["seed"] = seed % (MAX_SEED + 1)
    least_top_p = limits(FIELDS["top_p"])[0]
    if isinstance(top_p := settings.get("top_p"), int | float) and 0 <= top_p < least_top_p:
        settings["top_p"] = least_top_p
    for key, value in settings.items():
        try:
            settings[key] = checked(key, value)
        except UserError as error:
            param = "max_tokens" if key == "max_new_tokens" else key
            raise ApiError(400, error.message, param=param) from None
    return settings
