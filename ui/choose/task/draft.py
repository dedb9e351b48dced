"""A task as it is typed on the Choose page."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, PrivateAttr

from assistants.forms import examples_from
from assistants.task import Cells, Documents, Task, Wording
from catalog.answer_forms import listed_choices
from history.records import new_id
from scoring.case import Case

Form = Literal["free", "choices", "json_schema"]


class WordingDraft(BaseModel):
    id: str = Field(default_factory=new_id)
    name: str = "1"
    instructions: str = ""


class TaskDraft(BaseModel):
    is_on: bool = False  # While it is off, all the rest is kept and none of it is used.
    wordings: list[WordingDraft] = Field(default_factory=lambda: [WordingDraft()], min_length=1)
    examples: list[tuple[str, str]] = Field(default_factory=list)
    example_cells: dict[str, Cells] = Field(default_factory=dict)  # By an example's question.
    documents: Documents = ()
    context_length: int | None = None
    form: Form = "free"
    choices: str = ""  # This and the schema stay while another form is picked.
    json_schema: str = ""
    temperature: float | None = None
    repeats: int = 1

    _as_offered: dict[str, Any] | None = PrivateAttr(default=None)

    @classmethod
    def of(cls, task: Task) -> "TaskDraft":
        """Returns a draft of the task, which is on unless the task is empty."""
        draft = cls(
            is_on=bool(task),
            examples=list(task.examples),
            example_cells=dict(task.example_cells),
            documents=task.documents,
            context_length=task.context_length,
            form="json_schema" if task.json_schema else "choices" if task.choices else "free",
            choices="\n".join(task.choices),
            json_schema=task.json_schema or "",
            temperature=task.temperature,
            repeats=task.repeats,
        )
        if task.wordings:
            draft.replace_wordings(task.wordings)
        return draft

    @classmethod
    def offering(cls, task: Task) -> "TaskDraft":
        """Returns a draft that is not the user's own, and is not stored, until it is changed."""
        draft = cls.of(task)
        draft._as_offered = draft.model_dump()
        return draft

    @property
    def is_own(self) -> bool:
        """Whether it is to be stored, which an offered task is only while it is changed."""
        return self.model_dump() != self._as_offered

    def own_copy(self) -> "TaskDraft":
        """Returns a copy that counts as the user's own."""
        return TaskDraft.model_validate(self.model_dump())

    def in_use(self) -> Task:
        """Returns the task that a run gets."""
        return self.as_typed() if self.is_on else Task()

    def as_typed(self) -> Task:
        """Returns the task as it would be with its switch on."""
        wordings = tuple(Wording(wording.name, wording.instructions) for wording in self.wordings)
        if len(wordings) == 1 and not wordings[0].instructions.strip():
            wordings = ()
        choices = listed_choices(self.choices) if self.form == "choices" else []
        schema = self.json_schema.strip() if self.form == "json_schema" else ""
        return Task(
            wordings=wordings,
            examples=tuple(self.examples),
            documents=self.documents,
            choices=tuple(map(str, choices)) if isinstance(choices, list) else (),
            json_schema=schema or None,
            temperature=self.temperature,
            context_length=self.context_length,
            repeats=self.repeats,
            example_cells=tuple(self.example_cells.items()),
        )

    def take_examples_from(self, rows: Sequence[Case]) -> None:
        """Makes a few of the rows examples. They keep their cells, even for another set's rows."""
        self.examples = list(examples_from(rows))
        self.example_cells = {}
        for row in rows:
            cells = tuple((header, cell) for header, cell in row.cells if cell)
            if cells and (row.prompt, row.expected) in self.examples:
                self.example_cells.setdefault(row.prompt, cells)

    def change_examples(self, examples: list[tuple[str, str]]) -> None:
        """Takes the edited examples. One whose question was reworded keeps its cells."""
        before = self.examples if len(examples) == len(self.examples) else examples
        self.example_cells = {
            question: self.example_cells[old_question]
            for (question, _), (old_question, _) in zip(examples, before, strict=True)
            if old_question in self.example_cells
        }
        self.examples = examples

    def replace_wordings(self, wordings: tuple[Wording, ...]) -> None:
        self.wordings = [WordingDraft(name=name, instructions=text) for name, text in wordings]

    def add_wording(self) -> None:
        """Adds a copy of the last wording."""
        self.wordings.append(WordingDraft(instructions=self.wordings[-1].instructions))
        self._number_wordings()

    def remove_wording(self, wording_id: str) -> None:
        others = [wording for wording in self.wordings if wording.id != wording_id]
        if others:
            self.wordings = others
            self._number_wordings()

    def _number_wordings(self) -> None:
        for number, wording in enumerate(self.wordings, 1):
            wording.name = str(number)
