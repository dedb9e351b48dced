"""From a task and a question to what a model is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from assistants import instructions
from assistants.task import Task, Wording
from backends.contract import ChatMessage
from backends.kinds import BACKENDS, backend_rules
from catalog.answer_forms import UNFORCED
from catalog.overrides import with_overrides
from catalog.schema import MAX_EXAMPLES, Entry
from catalog.settings import MAX_SEED
from common.errors import UserError
from common.i18n import Message, msg
from files.questions.cases import MAX_CELL
from runs.replies import prompted
from scoring import words
from scoring.case import Case

MAX_REPEATS = 20
AS_EACH_MODEL_HAS_IT = Wording("", "")


@dataclass(frozen=True)
class Repeat(Case):
    """A question that is asked once more, with another seed."""

    number: int = 1


def seed_for(case: Case, seed: int) -> int:
    return (seed + case.number) % (MAX_SEED + 1) if isinstance(case, Repeat) else seed


def wordings_of(task: Task) -> tuple[Wording, ...]:
    return task.wordings or (AS_EACH_MODEL_HAS_IT,)


def require_usable(task: Task, cases: Sequence[Case]) -> None:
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
        for case in cases if instructions.names_in(wording.instructions) else ():
            asked(task, wording, case, "")


def without_examples(task: Task, cases: Sequence[Case]) -> tuple[Case, ...]:
    """A question whose answer the model has just been shown would score for nothing."""
    shown = {words.spelt(question) for question, _ in task.examples}
    kept = tuple(c for c in cases if not (shown and c.check and words.spelt(c.prompt) in shown))
    if not kept:
        raise UserError("Every question is also an example. Add other questions.")
    return kept


def examples_among(task: Task, cases: Sequence[Case]) -> Message | None:
    if count := len(cases) - len(without_examples(task, cases)):
        return msg("Questions that are examples too, and so are left out: {count}.", count=count)
    return None


def applied(task: Task, entry: Entry) -> Entry:
    """The entry with the task's settings. The catalogue does not change."""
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


def standing(task: Task, wording: Wording, usual: str, own: str | None = None) -> str:
    """The system prompt. `usual` is the model's, and `own` the question's."""
    told = instructions.split(wording.instructions)[0]
    text = "\n\n".join(filter(None, (told, own))) or usual
    return task.document.ahead_of(text) if task.document else text


def asked(task: Task, wording: Wording, case: Case, usual_system_prompt: str) -> Case:
    """The case as a model gets it."""
    if not (wording.instructions or task.examples or task.document):
        return case
    template, turns = instructions.split(wording.instructions)[1], list[tuple[str, str]]()
    for question, answer in task.examples:
        example = instructions.filled(template, replace(case, prompt=question), blank=True)
        turns += [("user", example), ("assistant", answer)]
    return replace(
        case,
        prompt=instructions.filled(template, case),
        system_prompt=standing(task, wording, usual_system_prompt, case.system_prompt) or None,
        earlier_turns=(*turns, *case.earlier_turns),
    )


def requests(
    task: Task, wording: Wording, cases: Sequence[Case], usual_system_prompt: str
) -> list[Case]:
    """Question by question, each with its repeats right after it."""
    found, system_prompts = list[Case](), dict[str | None, str | None]()
    for case in cases:
        first = asked(task, wording, case, usual_system_prompt)
        if task.document:  # One copy of it, and not one for each question.
            shared = system_prompts.setdefault(case.system_prompt, first.system_prompt)
            first = replace(first, system_prompt=shared)
        found += [first, *(Repeat(**vars(first), number=n) for n in range(1, task.repeats))]
    return found


def as_sent(task: Task, wording: Wording, case: Case, entry: Entry) -> list[ChatMessage]:
    return messages_for(applied(task, entry), asked(task, wording, case, entry.system_prompt))


def messages_for(entry: Entry, case: Case) -> list[ChatMessage]:
    if case.system_prompt is not None:
        entry = entry.model_copy(update={"system_prompt": case.system_prompt})
    turns = (*case.earlier_turns, ("user", case.prompt))
    return prompted(entry, [{"role": role, "content": text} for role, text in turns])
