"""What a reply holds so far: its reasoning, its text and its tool calls, as they grow."""

from dataclasses import dataclass, field
from typing import Literal

from backends.events import ToolCallPart
from history.records import new_id

Kind = Literal["reasoning", "text", "call"]


@dataclass(eq=False)
class Part:
    kind: Kind
    text: str = ""  # A call's arguments.
    name: str = ""  # The function that is called.
    call_id: str = ""
    id: str = field(default_factory=new_id)


class Output:
    """One thread writes it while another reads, so parts are only added, and only get longer."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._by_key: dict[str | int, Part] = {}  # By its kind, or by a server's number for a call.

    @property
    def has_calls(self) -> bool:
        return any(part.kind == "call" for part in self.parts)

    def set(self, kind: Kind, text: str, name: str = "") -> None:
        """Gives the only part of this kind all of its text so far."""
        if kind in self._by_key:
            self._by_key[kind].text = text
        elif text:
            self._add(kind, Part(kind, text, name))

    def add_to_call(self, sent: ToolCallPart) -> None:
        known = self._by_key.get(sent.index)
        # Some servers give all calls one number, and only their ids tell them apart.
        if known and not (sent.name and sent.id and sent.id != known.call_id):
            known.text += sent.arguments
        else:
            self._add(sent.index, Part("call", sent.arguments, sent.name, sent.id))

    def end(self) -> None:
        """Clients expect a message even where the model has said nothing."""
        if not self.has_calls and "text" not in self._by_key:
            self._add("text", Part("text"))

    def _add(self, key: str | int, part: Part) -> None:
        if part.kind == "call":
            part.call_id = part.call_id or f"call_{part.id[:24]}"
        self._by_key[key] = part
        self.parts.append(part)
