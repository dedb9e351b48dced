"""A request's messages as text, with any tool calls. The first fault ends the reading."""

from typing import Any

from api.errors import ApiError
from backends.contract import ChatMessage
from common.i18n import msg

MAX_MESSAGES = 10_000
ROLES = {"developer": "system"} | {role: role for role in ("system", "user", "assistant", "tool")}
TEXT_PARTS = ("text", "input_text", "output_text")
READ_KEYS = {"role", "content", "tool_calls", "tool_call_id"}
# What clients send back with an earlier reply. No model is meant to read it.
ECHOED_KEYS = {"type", "id", "status", "annotations", "parsed", "reasoning", "reasoning_content"}


def numbered(sent: object, key: str) -> list[tuple[dict[str, Any], str]]:
    """Returns each object of a request's list of messages, with the name that errors give it."""
    if not (sent and isinstance(sent, list)):
        raise ApiError(400, msg("{key} must be a list of one or more messages.", key=key), key)
    if len(sent) > MAX_MESSAGES:
        too_many = msg(
            "{key} has {count} entries, and the limit is {limit}. Leave out the oldest.",
            key=key,
            count=len(sent),
            limit=MAX_MESSAGES,
        )
        raise ApiError(400, too_many, key)
    found = [(one, f"{key}[{index}]") for index, one in enumerate(sent)]
    for one, field in found:
        if not isinstance(one, dict):
            said = msg("{key} must be an object with a role and a content.", key=field)
            raise ApiError.at(field, said)
    return found


def read_message(sent: dict[str, Any], field: str) -> ChatMessage:
    role, content = sent.get("role"), sent.get("content")
    if not (isinstance(role, str) and role in ROLES):
        said = msg("{key}.role must be system, developer, user, assistant or tool.", key=field)
        raise ApiError.at(field, said)
    if content is None and role == "assistant":  # A turn in which the model only called a tool.
        content = ""
    message = ChatMessage(role=ROLES[role], content=read_content(content, f"{field}.content"))
    if role == "tool":
        message["tool_call_id"] = read_text(sent.get("tool_call_id"), f"{field}.tool_call_id")
    if role == "assistant" and sent.get("tool_calls"):
        message["tool_calls"] = _tool_calls(sent["tool_calls"], f"{field}.tool_calls")
    return message


def unread_keys(sent: list[dict[str, Any]], key: str) -> list[str]:
    """Returns what these messages hold that no model is shown, such as `messages.name`."""
    found = (
        name
        for message in sent
        for name, value in message.items()
        if value and (message["role"], name) != ("tool", "name")  # Its call has that name too.
    )
    known = READ_KEYS | ECHOED_KEYS
    return [f"{key}.{name}" for name in dict.fromkeys(found) if name not in known]


def read_content(sent: object, field: str) -> str:
    if isinstance(sent, list):
        return "\n".join(_part(part, f"{field}[{index}]") for index, part in enumerate(sent))
    return read_text(sent, field)


def read_text(sent: object, field: str) -> str:
    if not isinstance(sent, str):
        raise ApiError.at(field, msg("{key} must be text.", key=field))
    try:
        sent.encode()
    except UnicodeEncodeError:
        said = msg("{key} holds half a character. Send whole text only.", key=field)
        raise ApiError.at(field, said) from None
    return sent


def read_tool_call(call_id: str, function: dict[str, Any], field: str) -> dict[str, Any]:
    """Returns an earlier call as a chat message holds it."""
    called = {key: read_text(function.get(key), f"{field}.{key}") for key in ("name", "arguments")}
    return {"id": call_id, "type": "function", "function": called}


def _tool_calls(sent: object, field: str) -> list[dict[str, Any]]:
    calls = []
    for index, call in enumerate(sent if isinstance(sent, list) else [None]):
        if not (isinstance(call, dict) and isinstance(call.get("function"), dict)):
            raise ApiError.at(field, msg("{key} must be a list of function calls.", key=field))
        call_id = read_text(call.get("id"), f"{field}[{index}].id")
        calls.append(read_tool_call(call_id, call["function"], f"{field}[{index}].function"))
    return calls


def _part(sent: object, field: str) -> str:
    kind = sent.get("type") if isinstance(sent, dict) else None
    if not (isinstance(sent, dict) and isinstance(kind, str)):
        raise ApiError.at(field, msg("{key} must be an object with a type and a text.", key=field))
    if kind not in TEXT_PARTS:
        said = msg(
            "{key} has the type “{kind}”. Images, audio and files are not offered: send text.",
            key=field,
            kind=kind[:40],
        )
        raise ApiError.at(field, said)
    return read_text(sent.get("text"), f"{field}.text")
