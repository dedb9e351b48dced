"""From a task and a question to what a model is sent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from assistants import instructions
from assistants.passages.lookup import DocumentLookup
from assistants.task import Cells, Task, Wording
from backends.contract import ChatMessage
from backends.kinds import BACKENDS, backend_rules
from catalog.answer_forms import UNFORCED
from catalog.overrides import with_overrides
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, msg
from files.documents import Attachment
from files.questions.cases import MAX_CELL
from files.questions.headers import key_of
from files.questions.templates import names_in
from runs.prompts import Prompt
from scoring import words
from scoring.case import Case
from scoring.labels import MAX_LABELS

MAX_REPEATS = 20
MAX_EXAMPLES = MAX_LABELS  # So that each label can have one.
NO_INSTRUCTIONS = Wording("", "")


def wordings_of(task: Task) -> tuple[Wording, ...]:
    """Returns the task's wordings. A task with none has one that leaves each model's prompt."""
    return task.wordings or (NO_INSTRUCTIONS,)


def require_usable(task: Task, cases: Sequence[Case]) -> None:
    """Raises `UserError` if the task is beyond a limit, or names a column that a row lacks."""
    if not 1 <= task.repeats <= MAX_REPEATS:
        raise UserError("A question can be asked from 1 to {most} times.", most=MAX_REPEATS)
    if len(task.wordings) > instructions.MAX_WORDINGS:
        raise UserError(
            "A task can have {most} wordings. Remove some.", most=instructions.MAX_WORDINGS
        )
    if len(task.examples) > MAX_EXAMPLES:
        raise UserError("A task can have {most} examples. Remove some.", most=MAX_EXAMPLES)
    if not all(question.strip() and answer.strip() for question, answer in task.examples):
        raise UserError("Each example needs a question and an answer. Fill it in, or remove it.")
    if any(len(wording.instructions) > MAX_CELL for wording in task.wordings):
        raise UserError(
            "Instructions can have {most:,} characters. Attach a long text as a document.",
            most=MAX_CELL,
        )
    for wording in task.wordings:
        template = instructions.split(wording.instructions).template
        if template:
            for case in cases:
                instructions.filled(template, case)


def without_examples(task: Task, cases: Sequence[Case]) -> tuple[Case, ...]:
    """Leaves out the scored questions that are examples too, as the model is shown their answer."""
    shown = {words.standard_spelling(question) for question, _ in task.examples}

    def is_shown(case: Case) -> bool:
        return bool(shown and case.check and words.standard_spelling(case.prompt) in shown)

    kept = tuple(case for case in cases if not is_shown(case))
    if not kept:
        raise UserError("Every question is also an example. Add other questions.")
    return kept


def with_example_cells(task: Task, rows: Iterable[Case]) -> Task:
    """Gives each example that is one of these rows its other cells, if it has none yet.

    Only cells that the instructions name are kept, as a task may be shared without its rows.
    """
    named = {key_of(name) for wording in task.wordings for name in names_in(wording.instructions)}
    questions = dict(task.examples)
    known = dict(task.example_cells)
    for row in rows if questions else ():
        if row.prompt in questions and not known.get(row.prompt):
            known[row.prompt] = tuple((header, cell) for header, cell in row.cells if cell)
    example_cells = []
    for question in questions:
        cells = tuple(pair for pair in known.get(question, ()) if key_of(pair[0]) in named)
        if cells:
            example_cells.append((question, cells))
    return replace(task, example_cells=tuple(example_cells))


def examples_among(task: Task, cases: Sequence[Case]) -> Message | None:
    """Returns a note on how many questions are examples, if any. They may still be learned from."""
    count = len(cases) - len(without_examples(task, cases))
    if not count:
        return None
    return msg("Questions that are examples too, and so are not scored: {count}.", count=count)


def applied(task: Task, entry: Entry) -> Entry:
    """Returns the entry with the task's settings in place of its own."""
    changes: dict[str, Any] = {}
    if task.temperature is not None:
        changes["temperature"] = task.temperature
    if task.json_schema:
        changes |= UNFORCED | {"json_schema": task.json_schema}
    elif task.choices:
        changes |= UNFORCED | {"choices": task.choices}
    has_a_context = "context_length" in BACKENDS[entry.backend].honours
    if has_a_context and (task.context_length or 0) > entry.engine.context_length:
        changes["context_length"] = task.context_length
    if task.wordings:
        changes["question_format"] = ""
    if task.wordings or task.examples:
        changes["examples"] = ()
    return with_overrides(entry, changes, backend_rules()) if changes else entry


def system_prompt_for(
    task: Task, wording: Wording, model_system_prompt: str, case_system_prompt: str | None = None
) -> str:
    """Returns any whole document, then the fixed instructions and the question's system prompt.

    The model's system prompt is used only where there is neither of those.
    """
    fixed = instructions.split(wording.instructions).fixed
    text = "\n\n".join(part for part in (fixed, case_system_prompt) if part) or model_system_prompt
    whole = None if task.passage_tokens else task.document
    return _after_document(whole, text) if whole else text


@lru_cache(maxsize=4)  # So that rows, which come wording by wording, share the document.
def _after_document(document: Attachment, text: str) -> str:
    return document.ahead_of(text)


def prompt_for(task: Task, wording: Wording, case: Case, model_system_prompt: str) -> Prompt:
    """Returns what a model is asked for this question, under this wording of the task."""
    system_prompt = task.system_prompt if case.system_prompt is None else case.system_prompt
    if not (wording.instructions or task.examples or task.documents):
        return Prompt(case.prompt, system_prompt, case.earlier_turns)
    template = instructions.split(wording.instructions).template
    example_turns: list[tuple[str, str]] = []
    cells_by_question = dict(task.example_cells)
    for question, answer in task.examples:
        example = _example_text(template, replace(case, prompt=question), cells_by_question)
        example_turns += [("user", example), ("assistant", answer)]
    room = task.passage_tokens
    return Prompt(
        instructions.filled(template, case),
        system_prompt_for(task, wording, model_system_prompt, system_prompt) or None,
        (*example_turns, *case.earlier_turns),
        lookup=DocumentLookup.of(case, task.documents, room) if room else None,
    )


def _example_text(template: str, row: Case, cells_by_question: Mapping[str, Cells]) -> str:
    """Fills the template for an example. `row` has its question, and the columns of any row."""
    if row.prompt not in cells_by_question:
        return instructions.filled(template, row, empty_cells=True)
    own = {key_of(header): cell for header, cell in cells_by_question[row.prompt]}
    cells = tuple(
        (header, None if cell is None else own.get(key_of(header), ""))
        for header, cell in row.cells
    )
    return instructions.filled(template, replace(row, cells=cells))


@dataclass(frozen=True)
class TaskPrompts(Sequence[Prompt]):
    """The prompts for these questions, wording by wording, each followed by its repeats.

    Each is made when it is read, so that no memory is needed for those of all the rows.
    """

    task: Task
    wordings: Sequence[Wording]
    cases: Sequence[Case]
    model_system_prompt: str

    def __len__(self) -> int:
        return len(self.wordings) * len(self.cases) * self.task.repeats

    def __getitem__(self, index: int) -> Prompt:  # type: ignore[override]  # It takes no slices.
        question_index, repeat = divmod(index, self.task.repeats)
        wording_index, case_index = divmod(question_index, len(self.cases))
        wording, case = self.wordings[wording_index], self.cases[case_index]
        prompt = prompt_for(self.task, wording, case, self.model_system_prompt)
        return replace(prompt, repeat=repeat) if repeat else prompt

    def without_repeats(self) -> "TaskPrompts":
        """Returns the first prompt of each question."""
        return replace(self, task=replace(self.task, repeats=1))


def repeated_texts(task: Task, entry: Entry) -> list[str]:
    """Returns the texts that are a part of many prompts, so that history can store each once."""
    texts = instructions.texts_between_placeholders(entry.question_format)
    for wording in task.wordings:
        fixed, template = instructions.split(wording.instructions)
        texts += [fixed, *instructions.texts_between_placeholders(template)]
    return texts


def as_sent(task: Task, wording: Wording, case: Case, entry: Entry) -> list[ChatMessage]:
    """Returns the messages that this model gets for the question."""
    prompt = prompt_for(task, wording, case, entry.system_prompt)
    return prompt.request(applied(task, entry)).messages
