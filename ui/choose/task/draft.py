"""What the user has typed of a task on the Choose page. The rest follows the proposal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field, PrivateAttr, model_validator

from assistants import field_table
from assistants.forms import examples_from
from assistants.kinds import TaskKind, kind_of
from assistants.proposal.outline import Outline
from assistants.proposal.proposed_task import has_prompts_already
from assistants.task import Cells, Documents, Task, Wording
from catalog.answer_forms import listed_choices
from common.errors import UserError
from compare.evaluation.prompted_models import PromptedModels
from files.attachments import with_attached
from files.documents import Attachment
from history.records import new_id
from scoring.case import Case
from scoring.structures import parsed
from scoring.values import as_json

Form = Literal["free", "choices", "json_schema"]


class WordingDraft(BaseModel):
    id: str = Field(default_factory=new_id)
    name: str = "1"
    instructions: str = ""


class TaskDraft(BaseModel):
    """A text that is empty, and a part that is None, follows the proposal for the sheet."""

    kind: TaskKind | None = None
    wordings: list[WordingDraft] = Field(default_factory=lambda: [WordingDraft()], min_length=1)
    listing: str = ""  # The lines of labels or fields that the wordings were written with.
    examples: list[tuple[str, str]] | None = None
    example_cells: dict[str, Cells] = Field(default_factory=dict)  # By an example's question.
    documents: Documents = ()
    context_length: int | None = None
    form: Form | None = None
    choices: str = ""  # The labels. They and the schema count even if they are not forced.
    json_schema: str = ""
    temperature: float | None = None
    repeats: int = 1
    set_aside: "TaskDraft | None" = None  # What was typed before going back to the proposal.

    _as_offered: dict[str, Any] | None = PrivateAttr(default=None)
    _is_from_a_run: bool = PrivateAttr(default=False)
    _outline: Outline = PrivateAttr(default_factory=Outline)
    _in_use: Task = PrivateAttr(default_factory=Task)

    @model_validator(mode="before")
    @classmethod
    def _without_the_switch(cls, values: Any) -> Any:
        """Reads a released draft, which had a switch. What was switched off is set aside."""
        if not (isinstance(values, dict) and "is_on" in values):
            return values
        typed = cls.model_validate({key: one for key, one in values.items() if key != "is_on"})
        if not (typed.as_typed() or typed.choices or typed.json_schema):
            return {}
        return dict(typed) if values["is_on"] else {"set_aside": typed}

    @classmethod
    def of(cls, task: Task) -> "TaskDraft":
        """Returns a draft that gives this very task. For an empty one it gives the proposal."""
        if not task:
            return cls()
        draft = cls(
            kind=task.kind,
            examples=list(task.examples),
            example_cells=dict(task.example_cells),
            documents=task.documents,
            context_length=task.context_length,
            form=form_of(task),
            choices="\n".join(task.choices),
            json_schema=task.json_schema or "",
            temperature=task.temperature,
            repeats=task.repeats,
        )
        if task.wordings:
            draft.replace_wordings(task.wordings)
        draft._is_from_a_run = True
        return draft

    @classmethod
    def offering(cls, task: Task) -> "TaskDraft":
        """Returns a draft that is not the user's own, and is not stored, until it is changed."""
        draft = cls.of(task)
        draft._is_from_a_run, draft._as_offered = False, draft._typed_values()
        return draft

    def _typed_values(self) -> dict[str, Any]:
        return self.model_dump(exclude={"listing"})

    @property
    def is_own(self) -> bool:
        """Whether it is to be stored, which an offered task is only while it is changed."""
        return self._typed_values() != self._as_offered

    @property
    def has_changes(self) -> bool:
        """Whether it has more than the proposal and its documents."""
        has_own_parts = self.examples is not None or self.form or self.choices or self.json_schema
        rest = replace(self.as_typed(), documents=(), context_length=None, kind=None)
        return bool(has_own_parts or rest or self.kind not in (None, "document"))

    @property
    def is_untouched(self) -> bool:
        return not (self.has_changes or self.documents or self.kind or self.set_aside)

    def own_copy(self) -> "TaskDraft":
        """Returns a copy that counts as the user's own."""
        return TaskDraft.model_validate(self.model_dump())

    @property
    def outline(self) -> Outline:
        """The kind, and the labels or fields, as `follow` last found them."""
        return self._outline

    def in_use(self) -> Task:
        """Returns the task that a run gets, as `follow` last made it."""
        return self._in_use

    def as_typed(self) -> Task:
        """Returns a task with only what the user has typed."""
        wordings = tuple(Wording(wording.name, wording.instructions) for wording in self.wordings)
        if len(wordings) == 1 and not wordings[0].instructions.strip():
            wordings = ()
        schema = self.json_schema.strip() if self.form == "json_schema" else ""
        return Task(
            wordings=wordings,
            examples=tuple(self.examples or ()),
            documents=self.documents,
            choices=self._labels() if self.form == "choices" else (),
            json_schema=schema or None,
            temperature=self.temperature,
            context_length=self.context_length,
            repeats=self.repeats,
            example_cells=tuple(self.example_cells.items()),
            kind=self.kind,
        )

    def _labels(self) -> tuple[str, ...]:
        labels = listed_choices(self.choices)
        return tuple(map(str, labels)) if isinstance(labels, list) else ()

    def follow(self, cases: Sequence[Case], models: PromptedModels) -> None:
        """Works out the task for these rows and models, from what is typed and the proposal."""
        if self._is_from_a_run and all(map(models.preview_of, models.entries)):
            self._is_from_a_run = False
            self._clear_proposed_parts(cases, models)
        outline = Outline.of(cases, kind_of(cases, self.as_typed()))
        if outline.kind == "labels" and self._labels():
            outline = outline.with_labels(self._labels())
        elif outline.kind == "fields" and self.json_schema.strip():
            outline = outline.with_schema(self.json_schema.strip())
        if outline.kind == "fields" and self.form == "choices":  # It was picked for other columns.
            self.form = None
        self._outline = outline
        self._update_listing(outline.listing)
        task = self._with_named_form(self.as_typed())
        if task.wordings or not has_prompts_already(models.entries, cases):
            wordings = (
                one if one.instructions.strip() else one._replace(instructions=outline.instructions)
                for one in task.wordings
            )
            task = replace(task, wordings=tuple(wordings))
            task = models.completed(task, outline, cases, self.examples is None, not self.form)
        # The task names its kind only if `kind_of` would find another.
        is_found_anyway = kind_of(cases, replace(task, kind=None)) == outline.kind
        self._in_use = replace(task, kind=None if is_found_anyway else outline.kind)

    def _with_named_form(self, task: Task) -> Task:
        """Fills a form that the user has picked with the labels or the fields of the proposal."""
        if self.form == "choices" and not task.choices:
            return replace(task, choices=self._outline.labels)
        if self.form == "json_schema" and not task.json_schema:
            return replace(task, json_schema=self._outline.schema or None)
        return task

    def _update_listing(self, listing: str) -> None:
        """Puts changed labels or fields into the user's wordings, where those list the old ones."""
        if not listing:
            return
        for wording in self.wordings if self.listing else ():
            lines = f"\n{wording.instructions}\n".replace(f"\n{self.listing}\n", f"\n{listing}\n")
            wording.instructions = lines[1:-1]
        self.listing = listing if any(wording.instructions for wording in self.wordings) else ""

    def _clear_proposed_parts(self, cases: Sequence[Case], models: PromptedModels) -> None:
        """Clears what equals the proposal, so that it follows the sheet and the models again.

        A stored run does not say which parts of its task were proposed.
        """
        plain = TaskDraft(kind=self.kind, documents=self.documents)
        plain.follow(cases, models)
        typed, proposed = self.as_typed(), plain.in_use()
        if not typed.wordings or typed.wordings != proposed.wordings:
            return
        self.wordings = [WordingDraft()]
        if typed.examples == proposed.examples:
            self.examples = None
            if typed.context_length == proposed.context_length:
                self.context_length = None
        if (typed.choices, typed.json_schema) == (proposed.choices, proposed.json_schema):
            self.form, self.choices, self.json_schema = None, "", ""

    def back_to_proposal(self) -> None:
        """Sets the user's changes aside. The documents stay."""
        if self.has_changes:
            changes = self.model_copy(update={"documents": (), "set_aside": None}).own_copy()
            self._take(TaskDraft(documents=self.documents, set_aside=changes))

    def bring_back_changes(self) -> None:
        if changes := self.set_aside:
            self._take(
                changes.model_copy(update={"documents": self.documents or changes.documents})
            )

    def _take(self, other: "TaskDraft") -> None:
        for name, value in other:
            setattr(self, name, value)

    def attach(self, documents: Sequence[Attachment]) -> None:
        for document in documents:
            self.documents = tuple(with_attached(self.documents, document))
        if self.kind == "questions":
            self.kind = "document"

    def detach(self, name: str) -> None:
        self.documents = tuple(document for document in self.documents if document.name != name)
        self.context_length = None
        if self.kind == "document" and not self.documents:
            self.kind = None

    def change_kind(self, kind: TaskKind) -> None:
        """The form of one kind does not suit another, so it is proposed anew."""
        if kind != self._outline.kind and self.form != "free":
            self.form = None
        self.kind = kind

    def change_instructions(self, wording: WordingDraft, text: str) -> None:
        wording.instructions, self.listing = text, self._outline.listing

    def change_fields(self, fields: Sequence[field_table.Field]) -> None:
        """Takes the edited fields. The user's own examples follow a field that is renamed."""
        if self._outline.field_names and not fields:
            raise UserError("This job needs a field. Add one, or pick another kind of job.")
        self.json_schema = field_table.schema_of(fields) if fields else ""
        names, before = [field.name for field in fields], self._outline.field_names
        old_names = dict(zip(names, before if len(before) == len(names) else names, strict=True))
        for place, (question, answer) in enumerate(self.examples or ()):
            if self.examples and names and isinstance(values := parsed(answer), dict):
                kept = {name: values.get(name, values.get(old_names[name])) for name in names}
                self.examples[place] = question, as_json(kept)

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
        if self.examples is None:  # They keep the context that was raised for the proposed ones.
            self.context_length = self._in_use.context_length
        before = (
            self.examples if self.examples and len(examples) == len(self.examples) else examples
        )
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


def form_of(task: Task) -> Form:
    return "json_schema" if task.json_schema else "choices" if task.choices else "free"
