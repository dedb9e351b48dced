"""A server's events, and what their text says of their tokens where no tokenizer is at hand."""

import re
from dataclasses import dataclass
from typing import Any

from backends.events import FinishReason, ToolCallPart, Usage


@dataclass(frozen=True)
class Piece:
    """One of the server's events."""

    text: str = ""
    reasoning: str = ""
    usage: Usage | None = None
    finish_reason: FinishReason | None = None
    last: bool = False
    tool_calls: tuple[ToolCallPart, ...] = ()

    @property
    def written(self) -> str:
        return self.reasoning + self.text


def count_in(values: dict[str, Any], key: str) -> int | None:
    count = values.get(key)
    return count if isinstance(count, int) and 0 <= count < 2**31 else None


def text_in(values: dict[str, Any], *keys: str) -> str:
    """Without half characters, which JSON can hold and nothing else can."""
    text: str = next((values[key] for key in keys if values.get(key)), "")
    return text.encode(errors="ignore").decode()


def least_tokens(text: str) -> int:
    """A bound for the usual vocabularies: one for a word, or for each 12 bytes of a long one."""
    return sum(-(-len(word.encode()) // 12) for word in text.split())


def most_tokens(text: str) -> int:
    """A bound for the usual vocabularies: one for three letters, and for each other byte."""
    return len(re.sub(r" ?[A-Za-z]{1,3}", "x", text).encode())
