"""A task: all that comes with its questions. It belongs to no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field, TypeAdapter

from assistants.kinds import TaskKind
from files.attachments import combined, fingerprint
from files.documents import Attachment
from scoring.case import LEFT_OUT_IF_EMPTY

Cells = tuple[tuple[str, str], ...]  # Each is a header and its cell.


def _as_several(stored: Any) -> Any:
    """Reads what was stored when a task had one document, which begins with its name, or none."""
    return [stored] if stored and isinstance(stored[0], str) else stored or ()


Documents = Annotated[
    tuple[Attachment, ...],
    BeforeValidator(_as_several),
    Field(validation_alias=AliasChoices("documents", "document")),
]


class Wording(NamedTuple):
    """One way to put a task's instructions."""

    name: str
    instructions: str


@dataclass(frozen=True)
class Task:
    """The instructions, examples, documents and settings that all the questions are asked with.

    What is left unset stays as each model has it. Pydantic reads and writes it.
    """

    wordings: tuple[Wording, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()  # Each is a question and its answer.
    documents: Documents = ()
    choices: tuple[str, ...] = ()
    json_schema: str | None = None
    temperature: float | None = None
    context_length: int | None = None  # A model with a shorter context gets this one.
    repeats: int = 1
    # For a row that has none. An assistant keeps here the one that all its rows had.
    system_prompt: Annotated[str | None, LEFT_OUT_IF_EMPTY] = None
    # For each example that came from a row: its question, and the cells that the instructions name.
    example_cells: Annotated[tuple[tuple[str, Cells], ...], LEFT_OUT_IF_EMPTY] = ()
    # If set, the documents are not sent whole: each row gets passages of about this many tokens.
    passage_tokens: Annotated[int | None, LEFT_OUT_IF_EMPTY] = None
    # Set only where the user named another kind than the rows show. Read it with `kind_of`.
    kind: Annotated[TaskKind | None, LEFT_OUT_IF_EMPTY] = None

    @classmethod
    def worded_as(cls, instructions: Sequence[str]) -> "Task":
        """Returns a task with these wordings, which are named 1, 2 and so on."""
        return cls(tuple(Wording(str(number), text) for number, text in enumerate(instructions, 1)))

    @property
    def document(self) -> Attachment | None:
        """All of its documents as one."""
        return combined(self.documents)

    def for_a_key(self) -> dict[str, Any]:
        """Returns plain data that is equal for equal tasks, and for their runs that are stored."""
        values: dict[str, Any] = TASK_JSON.dump_python(self, mode="json", exclude={"documents"})
        if self.passage_tokens:
            return values | {"document": fingerprint(self.documents)}
        # A model that is sent the whole text is not told where its pages begin.
        return values | {"document": self.document[:-1] if self.document else None}

    def __bool__(self) -> bool:
        """Returns whether anything is set."""
        return self != Task()


TASK_JSON = TypeAdapter(Task)
