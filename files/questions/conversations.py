"""A question that is written as chat messages, in OpenAI's form or in ShareGPT's."""

import json
from typing import NamedTuple

from common.errors import UserError
from scoring.structures import parsed

Turns = tuple[tuple[str, str], ...]

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "example_user"), "user"),
    **dict.fromkeys(
        ("assistant", "gpt", "chatgpt", "bot", "model", "example_assistant"), "assistant"
    ),
}


class Conversation(NamedTuple):
    system_prompt: str
    earlier_turns: Turns
    prompt: str
    reply: str  # That the file has to it.


def are_messages(value: object) -> bool:
    keys = ({"role", "content"}, {"from", "value"})
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and any(pair <= first.keys() for pair in keys)


def turns_in(cell: str) -> Turns | None:
    messages = parsed(cell)
    return tuple(map(_turn, messages)) if are_messages(messages) else None


def turns_text(turns: Turns) -> str:
    """For a cell."""
    messages = [{"role": role, "content": text} for role, text in turns]
    return json.dumps(messages, ensure_ascii=False) if turns else ""


def conversation_in(cell: str) -> Conversation | None:
    if not (every := turns_in(cell)):
        return None
    system = "\n\n".join(text for role, text in every if role == "system")
    turns = tuple(turn for turn in every if turn[0] != "system")
    asked = [place for place, (role, _) in enumerate(turns) if role == "user"]
    if not asked:  # Some sets put the whole task into the system message.
        return Conversation("", (), system, turns[0][1] if turns else "")
    (_, prompt), *replies = turns[asked[-1] :]
    return Conversation(system, turns[: asked[-1]], prompt, replies[0][1] if replies else "")


def _turn(message: object) -> tuple[str, str]:
    given = message if isinstance(message, dict) else {}
    role, content = given.get("role", given.get("from")), given.get("content", given.get("value"))
    if given.get("name") in ("example_user", "example_assistant"):
        role = given["name"]
    parts = content if isinstance(content, list) else [content]
    parts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if str(role).lower() not in _ROLES or not all(isinstance(part, str) for part in parts):
        raise UserError(
            "A message is not text from the system, the user or the assistant. "
            "Remove pictures and tool calls."
        )
    return _ROLES[str(role).lower()], "\n".join(map(str, parts)).strip()
