"""A task: all that comes with its questions. It belongs to no model."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from files.documents import Document


class Wording(NamedTuple):
    name: str
    instructions: str


@dataclass(frozen=True)
class Task:
    """What is left unset stays as each model has it."""

    wordings: tuple[Wording, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()  # A question and its answer.
    document: Document | None = None
    choices: tuple[str, ...] = ()
    json_schema: str | None = None
    temperature: float | None = None
    context_length: int | None = None  # The least.
    repeats: int = 1

    def __bool__(self) -> bool:
        return self != Task()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Task":
        typed: dict[str, Any] = {
            "wordings": tuple(map(Wording._make, values.get("wordings", ()))),
            "examples": tuple(map(tuple, values.get("examples", ()))),
            "document": Document(*values["document"]) if values.get("document") else None,
            "choices": tuple(values.get("choices", ())),
        }
        return cls(**values | typed)
