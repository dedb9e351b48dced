"""A request's messages as plain text. The first fault ends the reading, and is named."""

from api.errors import ApiError
from backends.contract import ChatMessage
from common.i18n import Message, msg

MAX_MESSAGES = 10_000
ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


def read_messages(sent: object) -> list[ChatMessage]:
    if not (sent and isinstance(sent, list)):
        raise _refused(msg("messages must be a list of one or more messages."))
    if len(sent) > MAX_MESSAGES:
        raise _refused(
            msg(
                "messages has {count} entries, and the limit is {limit}. Leave out the oldest.",
                count=len(sent),
                limit=MAX_MESSAGES,
            )
        )
    return [_message(one, f"messages[{index}]") for index, one in enumerate(sent)]


def _message(sent: object, field: str) -> ChatMessage:
    if not isinstance(sent, dict):
        raise _refused(msg("{key} must be an object with a role and a content.", key=field))
    role, content = sent.get("role"), sent.get("content")
    if not (isinstance(role, str) and role in ROLES):
        raise _refused(msg("{key}.role must be system, developer, user or assistant.", key=field))
    if content is None and role == "assistant":  # A turn in which the model only called a tool.
        content = ""
    field += ".content"
    if isinstance(content, list):
        content = "\n".join(_part(part, field, index) for index, part in enumerate(content))
    return {"role": ROLES[role], "content": _text(content, field)}


def _part(sent: object, field: str, index: int) -> str:
    kind, field = sent.get("type") if isinstance(sent, dict) else None, f"{field}[{index}]"
    if not (isinstance(sent, dict) and isinstance(kind, str)):
        raise _refused(msg("{key} must be an object with a type and a text.", key=field))
    if kind != "text":
        raise _refused(
            msg(
                "{key} has the type “{kind}”. Images, audio and files are not offered: send text.",
                key=field,
                kind=kind[:40],
            )
        )
    return _text(sent.get("text"), f"{field}.text")


def _text(sent: object, field: str) -> str:
    if not isinstance(sent, str):
        raise _refused(msg("{key} must be text.", key=field))
    try:
        sent.encode()
    except UnicodeEncodeError:
        raise _refused(
            msg("{key} holds half a character. Send whole text only.", key=field)
        ) from None
    return sent


def _refused(message: Message) -> ApiError:
    return ApiError(400, message, param="messages")
