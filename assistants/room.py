"""How much of a model's context documents take, and what is done where they do not fit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from assistants import prompts
from assistants.task import Task
from assistants.tokens import dense_tokens, prompt_tokens, text_tokens, usual_answer_tokens
from backends.preview import Preview
from backends.prompts.prompter import read_tokenizer
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from files.documents import Attachment
from scoring.case import Case
from weights.checkpoint import Checkpoint

CONTEXT_MULTIPLE = 1024  # A larger context that is offered is a multiple of this.
# A context is raised this far unasked. On a CPU, reading more takes minutes and slows every word.
MOST_RAISED = 8192
# In characters. A server does not say how much it reads, and is sent this much whole.
MOST_FOR_A_SERVER = 400_000
# In tokens. Passages are read anew for each question, so more room would mostly add waiting.
LEAST_FOR_PASSAGES, MOST_FOR_PASSAGES = 256, 1024
ROOM_MULTIPLE = 64  # So that a slightly longer question seldom changes the passages' room.
MOST_COUNTED = 400_000  # Characters. A longer text's tokens are worked out from samples.
SAMPLES, SAMPLE_LENGTH = 40, 1000
MARGIN = 1.15  # As one passage may take more tokens than most, and advice comes with them.


@lru_cache(maxsize=32)
def _count_tokens(model_folder: Path | None, text: str) -> tuple[int, bool]:
    """Returns the text's tokens, and whether the model's own tokenizer counted them."""
    if len(text) > MOST_COUNTED:
        sample = _sample_of(text)
        return _count_tokens(model_folder, sample)[0] * len(text) // len(sample), False
    checkpoint = Checkpoint(model_folder) if model_folder else None
    if not (checkpoint and checkpoint.has("tokenizer.json")):
        return text_tokens(text), False
    tokenizer = read_tokenizer(checkpoint)
    tokenizer.no_truncation()
    return len(tokenizer.encode(text, add_special_tokens=False)), True


def _sample_of(text: str) -> str:
    step = max(SAMPLE_LENGTH, len(text) // SAMPLES)
    return "".join(text[start : start + SAMPLE_LENGTH] for start in range(0, len(text), step))


@lru_cache(maxsize=32)
def _token_factor(model_folder: Path | None, text: str) -> float:
    """Returns how many tokens to allow this model for each that a passage is said to have."""
    sample = _sample_of(text)
    return MARGIN * max(1, _count_tokens(model_folder, sample)[0] / max(1, dense_tokens(sample)))


@dataclass(frozen=True)
class DocumentFit:
    """How a document fits into one model's context."""

    document_tokens: int
    is_exact: bool
    other_tokens: int  # For the instructions, the longest question and an answer.
    context: int | None  # None for a server, which decides that itself.
    longest_context: int  # That the model can have, or 0 where it is not known.
    characters: int = 0
    token_factor: float = 1  # The model's tokens for each that a passage is estimated to have.
    passage_tokens: int | None = None  # As in a task.

    @classmethod
    def of(
        cls,
        document: Attachment,
        entry: Entry,
        preview: Preview,
        question_tokens: int = 64,
        answer_tokens: int = 256,
    ) -> "DocumentFit":
        document_tokens, is_exact = _count_tokens(preview.footprint.folder, document.text)
        other_tokens = question_tokens + min(entry.generation.max_new_tokens, answer_tokens)
        longest_context = preview.footprint.longest_context
        context = None
        if preview.variant.kind.local:
            asked_for = entry.engine.context_length
            context = min(asked_for, longest_context or asked_for)
        factor, length = _token_factor(preview.footprint.folder, document.text), len(document.text)
        return cls(
            document_tokens, is_exact, other_tokens, context, longest_context, length, factor
        )

    @property
    def is_too_long(self) -> bool:
        """Whether it cannot be sent whole."""
        if self.context is None:
            return self.characters > MOST_FOR_A_SERVER
        return self.document_tokens + self.other_tokens > self.context

    @property
    def room_for_passages(self) -> int:
        if self.context is None:
            return MOST_FOR_PASSAGES
        room = int((self.context - self.other_tokens) / self.token_factor)
        return min(MOST_FOR_PASSAGES, room - room % ROOM_MULTIPLE)

    @property
    def fits(self) -> bool:
        """Whether what is sent of it fits: its passages, or else all of it."""
        if self.passage_tokens:
            return self.passage_tokens <= self.room_for_passages
        return not self.is_too_long

    @property
    def larger_context(self) -> int | None:
        """The context that would hold it whole. None where this one does, or where none would."""
        return self.context_for(self.document_tokens) if self.is_too_long else None

    def context_for(self, tokens: float) -> int | None:
        """Returns a context with room for that much of a document, if the model can have one."""
        needed, longest = tokens + self.other_tokens, self.longest_context or MOST_RAISED
        if self.context is None or needed > longest:
            return None
        roomy = math.ceil((needed + self.other_tokens) / CONTEXT_MULTIPLE) * CONTEXT_MULTIPLE
        return min(roomy, longest)

    def with_context(self, context: int) -> "DocumentFit":
        """Returns the fit once a task has asked for that context."""
        if self.context is None:
            return self
        raised = min(context, self.longest_context or context)
        return replace(self, context=max(self.context, raised))

    def what_is_sent(self) -> Message:
        """Says, with no figures, whether passages or the whole text is sent. It must fit."""
        if self.passage_tokens:
            return msg(
                "The documents are too long to send whole. Each question gets the passages that "
                "match it."
            )
        if self.context is None:
            return msg("The whole text is sent. The server decides how much of it is read.")
        return msg("The model gets the whole text.")

    def describe(self) -> Message:
        tokens = self.document_tokens
        count = f"{tokens:,}" if self.is_exact else msg("about {count:,}", count=tokens)
        if self.passage_tokens and self.fits:
            return msg(
                "The documents take {count} tokens, too many to send whole. Each question gets the "
                "passages that match it.",
                count=count,
            )
        if self.context is None:
            return msg(
                "The document takes {count} tokens. The server decides how many it reads.",
                count=count,
            )
        size = msg(
            "The document takes {count} of the context's {context:,} tokens.",
            count=count,
            context=self.context,
        )
        if self.fits:
            return size
        if self.larger_context or self.passage_tokens:
            return joined(size, msg("That leaves too little room for a question and its answer."))
        too_long = msg(
            "This model holds {most:,} at most. Attach a shorter part, or use another model.",
            most=self.longest_context,
        )
        return joined(size, too_long)


def document_fit(
    task: Task, cases: Sequence[Case], entry: Entry, preview: Preview, spare_tokens: int = 0
) -> DocumentFit | None:
    """Returns how the task's document fits beside its longest wording and question, if known."""
    if not (task.document and preview.inspected) or entry.learned is not None:
        return None
    without_document = replace(task, documents=(), passage_tokens=None)
    longest_case = max(cases, key=lambda case: len(case.transcript))
    question_tokens = max(
        prompt_tokens(
            prompts.prompt_for(without_document, wording, longest_case, entry.system_prompt)
        )
        for wording in prompts.wordings_of(task)
    )
    answer_tokens = 2 * usual_answer_tokens([longest_case])
    fit = DocumentFit.of(
        task.document, entry, preview, question_tokens + spare_tokens, answer_tokens
    )
    return replace(fit.with_context(task.context_length or 0), passage_tokens=task.passage_tokens)


def fitted(
    task: Task,
    cases: Sequence[Case],
    entries: Sequence[Entry],
    preview_of: Callable[[Entry], Preview | None],
    spare_tokens: int = 0,
) -> Task:
    """Returns the task with a larger context for its documents, or else with room for passages.

    One choice is made for all the models, so that they are compared on the same text. A task that
    has its room already, as a saved assistant's does, keeps it.
    """
    document = task.document
    if not document or task.passage_tokens:
        return task
    models = []
    for entry in (prompts.applied(task, entry) for entry in entries if entry.learned is None):
        preview = preview_of(entry)
        if preview and (fit := document_fit(task, cases, entry, preview, spare_tokens)):
            models.append(_Model(preview, fit))
    contexts = [model.fit.larger_context for model in models if model.fit.is_too_long]
    if not contexts:  # A model that cannot be looked at is treated as a server is.
        is_too_long = not models and len(document.text) > MOST_FOR_A_SERVER
        return replace(task, passage_tokens=MOST_FOR_PASSAGES) if is_too_long else task
    if context := _affordable(contexts, models):
        return replace(task, context_length=context)
    return _with_passages(task, models)


class _Model(NamedTuple):
    preview: Preview
    fit: DocumentFit

    def has_memory_for(self, context: int) -> bool:
        if self.fit.context is None or context <= self.fit.context:
            return True
        engine = self.preview.variant.entry.engine.model_copy(update={"context_length": context})
        return self.preview.unloaded.memory_with(engine, 1) <= self.preview.free_memory


def _affordable(contexts: Sequence[int | None], models: Sequence[_Model]) -> int | None:
    """Returns the largest of the contexts, if none is missing and all models may be given it."""
    if not contexts or None in contexts:
        return None
    context = max(filter(None, contexts))
    is_affordable = context <= MOST_RAISED and all(one.has_memory_for(context) for one in models)
    return context if is_affordable else None


def _with_passages(task: Task, models: Sequence[_Model]) -> Task:
    """Gives passages the room that all the models have, and raises a context with too little."""
    fits = [model.fit for model in models]
    cramped = [fit for fit in fits if fit.room_for_passages < LEAST_FOR_PASSAGES]
    wanted = LEAST_FOR_PASSAGES + ROOM_MULTIPLE  # As the room is rounded down.
    contexts = [fit.context_for(wanted * fit.token_factor) for fit in cramped]
    if context := _affordable(contexts, models):
        task = replace(task, context_length=context)
        fits = [fit.with_context(context) for fit in fits]
    room = min(fit.room_for_passages for fit in fits)
    return replace(task, passage_tokens=max(LEAST_FOR_PASSAGES, room))


def raised_to(task: Task) -> Message:
    return msg(
        "The context is raised to {size:,} tokens for the documents.", size=task.context_length
    )
