"""One question, with the answer that is expected and the check that scores it."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, TypeAdapter


def _turn_from_message(value: object) -> object:
    if isinstance(value, Mapping):
        return value.get("role"), value.get("content")
    return value


def _turn_as_message(turn: tuple[str, str]) -> dict[str, str]:
    role, text = turn
    return {"role": role, "content": text}


# A role and a text. In JSON it has the shape of a chat message, as question files do.
EarlierTurn = Annotated[
    tuple[str, str], BeforeValidator(_turn_from_message), PlainSerializer(_turn_as_message)
]
LEFT_OUT_IF_EMPTY = Field(exclude_if=operator.not_)


@dataclass(frozen=True)
class Case:
    """A row of a question set. Pydantic reads and writes it, alone or as a model's field."""

    prompt: str
    expected: str | None = None
    check: str | None = None  # None for an open question, which no check scores.
    system_prompt: str | None = None
    category: str | None = None
    earlier_turns: Annotated[tuple[EarlierTurn, ...], LEFT_OUT_IF_EMPTY] = ()
    # For the check `label`: all the labels of its set.
    labels: Annotated[tuple[str, ...], LEFT_OUT_IF_EMPTY] = ()
    # The row's cells by their headers, for instructions. None marks the question's own cell.
    cells: Annotated[tuple[tuple[str, str | None], ...], LEFT_OUT_IF_EMPTY] = field(
        default=(), compare=False
    )
    # The header of the column that the expected answer came from, for an assistant to fill.
    answer_column: Annotated[str, LEFT_OUT_IF_EMPTY] = field(default="", compare=False)

    def described(self) -> dict[str, Any]:
        """Returns the fields that exports show, which are all but those about its columns."""
        return dict(CASE_JSON.dump_python(self, mode="json", exclude={"cells", "answer_column"}))

    @property
    def transcript(self) -> str:
        return transcript_of(self.earlier_turns, self.prompt)


CASE_JSON = TypeAdapter(Case)


def transcript_of(earlier_turns: Sequence[tuple[str, str]], prompt: str) -> str:
    """Returns the prompt after any earlier turns, each of which then begins with its role."""
    if not earlier_turns:
        return prompt
    turns = [*earlier_turns, ("user", prompt)]
    return "\n\n".join(f"{role}: {text}" for role, text in turns)
