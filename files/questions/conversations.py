"""A question that is written as chat messages, in OpenAI's form or in ShareGPT's."""

import json
from typing import NamedTuple

from common.errors import UserError
from scoring.structures import parsed

Turns = tuple[tuple[str, str], ...]  # The role and the text of each.

_ROLE_BY_NAME = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "example_user": "user",
    "assistant": "assistant",
    "gpt": "assistant",
    "chatgpt": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "example_assistant": "assistant",
}


class ChatQuestion(NamedTuple):
    """A list of messages, split at the user's last one."""

    system_prompt: str
    earlier_turns: Turns
    prompt: str
    reply: str  # The message after the prompt, which is empty if the file has none.


def are_messages(value: object) -> bool:
    """Returns whether a value is a list of chat messages, judging by its first item."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    keys = value[0].keys()
    return {"role", "content"} <= keys or {"from", "value"} <= keys


def turns_in(cell: str) -> Turns | None:
    """Returns the turns in a cell, or None if it holds no list of messages."""
    messages = parsed(cell)
    return tuple(map(_role_and_text, messages)) if are_messages(messages) else None


def turns_text(turns: Turns) -> str:
    """Writes turns as a cell that `turns_in` reads. With no turns, the cell is empty."""
    messages = [{"role": role, "content": text} for role, text in turns]
    return json.dumps(messages, ensure_ascii=False) if turns else ""


def chat_question_in(cell: str) -> ChatQuestion | None:
    """Returns the question that a cell's messages ask, or None if it holds no messages."""
    all_turns = turns_in(cell)
    if not all_turns:
        return None
    system_prompt = "\n\n".join(text for role, text in all_turns if role == "system")
    turns = tuple((role, text) for role, text in all_turns if role != "system")
    texts = [text for _, text in turns]
    from_user = [index for index, (role, _) in enumerate(turns) if role == "user"]
    if not from_user:  # Some sets put the whole task into the system message.
        return ChatQuestion("", (), prompt=system_prompt, reply=texts[0] if texts else "")
    last = from_user[-1]
    prompt, *replies = texts[last:]
    return ChatQuestion(system_prompt, turns[:last], prompt, replies[0] if replies else "")


def _role_and_text(message: object) -> tuple[str, str]:
    """Reads one message, and raises a `UserError` for a picture or a tool's message."""
    values = message if isinstance(message, dict) else {}
    speaker = values.get("role", values.get("from"))
    if values.get("name") in ("example_user", "example_assistant"):  # As OpenAI's evals have them.
        speaker = values["name"]
    role = _ROLE_BY_NAME.get(str(speaker).lower())
    content = values.get("content", values.get("value"))
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if role is None or not all(isinstance(text, str) for text in texts):
        raise UserError(
            "A message is not text from the system, the user or the assistant. "
            "Remove pictures and tool calls."
        )
    return role, "\n".join(map(str, texts)).strip()
