"""A task: all that comes with its questions. It belongs to no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import TypeAdapter

from files.documents import Attachment
from scoring.case import LEFT_OUT_IF_EMPTY

Cells = tuple[tuple[str, str], ...]  # Each is a header and its cell.


class Wording(NamedTuple):
    """One way to put a task's instructions."""

    name: str
    instructions: str


@dataclass(frozen=True)
class Task:
    """The instructions, examples, document and settings that all the questions are asked with.

    What is left unset stays as each model has it. Pydantic reads and writes it.
    """

    wordings: tuple[Wording, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()  # Each is a question and its answer.
    document: Attachment | None = None
    choices: tuple[str, ...] = ()
    json_schema: str | None = None
    temperature: float | None = None
    context_length: int | None = None  # A model with a shorter context gets this one.
    repeats: int = 1
    # For a row that has none. An assistant keeps here the one that all its rows had.
    system_prompt: Annotated[str | None, LEFT_OUT_IF_EMPTY] = None
    # For each example that came from a row: its question, and the cells that the instructions name.
    example_cells: Annotated[tuple[tuple[str, Cells], ...], LEFT_OUT_IF_EMPTY] = ()

    @classmethod
    def worded_as(cls, instructions: Sequence[str]) -> "Task":
        """Returns a task with these wordings, which are named 1, 2 and so on."""
        return cls(tuple(Wording(str(number), text) for number, text in enumerate(instructions, 1)))

    def __bool__(self) -> bool:
        """Returns whether anything is set."""
        return self != Task()


TASK_JSON = TypeAdapter(Task)
