"""One question, with the answer that is expected and the check that scores it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    prompt: str
    expected: str | None = None
    check: str | None = None  # None for an open question, which no check scores.
    system_prompt: str | None = None
    category: str | None = None
    earlier_turns: tuple[tuple[str, str], ...] = ()  # The role and text of each, before the prompt.

    labels: tuple[str, ...] = ()  # For the check `label`: all of its set's.
    # The row's other cells by their headers, for instructions. None marks the question's own.
    cells: tuple[tuple[str, str | None], ...] = field(default=(), compare=False)

    def described(self) -> dict[str, Any]:
        """Most have no turns or labels, and their digests must stay as they were stored."""
        turns = [{"role": role, "content": text} for role, text in self.earlier_turns]
        rare = {"earlier_turns": turns, "labels": list(self.labels), "cells": None}
        return {k: v for k, v in (vars(self) | rare).items() if v or k not in rare}

    def to_json(self) -> dict[str, Any]:
        return self.described() | ({"cells": self.cells} if self.cells else {})

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Case":
        turns = tuple((turn["role"], turn["content"]) for turn in values.get("earlier_turns", ()))
        labels, cells = tuple(values.get("labels", ())), tuple(map(tuple, values.get("cells", ())))
        typed: dict[str, Any] = {"earlier_turns": turns, "labels": labels, "cells": cells}
        return cls(**values | typed)

    @property
    def transcript(self) -> str:
        """The prompt, after any earlier turns."""
        turns = [*self.earlier_turns, ("user", self.prompt)]
        return "\n\n".join(map(": ".join, turns)) if self.earlier_turns else self.prompt
