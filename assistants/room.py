"""How much of a model's context a document takes, and the context that would hold it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from assistants import prompts
from assistants.task import Task
from assistants.tokens import prompt_tokens, text_tokens, usual_answer_tokens
from backends.preview import Preview
from backends.prompts.prompter import read_tokenizer
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from files.documents import Attachment
from scoring.case import Case
from weights.checkpoint import Checkpoint

CONTEXT_MULTIPLE = 1024  # A larger context that is offered is a multiple of this.


@lru_cache(maxsize=32)
def _count_tokens(model_folder: Path | None, text: str) -> tuple[int, bool]:
    """Returns the text's tokens, and whether the model's own tokenizer counted them."""
    checkpoint = Checkpoint(model_folder) if model_folder else None
    if not (checkpoint and checkpoint.has("tokenizer.json")):
        return text_tokens(text), False
    tokenizer = read_tokenizer(checkpoint)
    tokenizer.no_truncation()
    return len(tokenizer.encode(text, add_special_tokens=False)), True


@dataclass(frozen=True)
class DocumentFit:
    """How a document fits into one model's context."""

    document_tokens: int
    is_exact: bool
    other_tokens: int  # For the instructions, the longest question and an answer.
    context: int | None  # None for a server, which decides that itself.
    longest_context: int  # That the model can have, or 0 where it is not known.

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
        return cls(document_tokens, is_exact, other_tokens, context, longest_context)

    @property
    def fits(self) -> bool:
        return self.context is None or self.document_tokens + self.other_tokens <= self.context

    @property
    def larger_context(self) -> int | None:
        """The context to offer. None where the document fits, or where none would hold it."""
        needed = self.document_tokens + self.other_tokens
        if self.fits or (self.longest_context and needed > self.longest_context):
            return None
        roomy = math.ceil((needed + self.other_tokens) / CONTEXT_MULTIPLE) * CONTEXT_MULTIPLE
        return min(roomy, self.longest_context or roomy)

    def describe(self) -> Message:
        tokens = self.document_tokens
        count = f"{tokens:,}" if self.is_exact else msg("about {count:,}", count=tokens)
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
        if self.larger_context:
            return joined(size, msg("That leaves too little room for a question and its answer."))
        too_long = msg(
            "This model holds {most:,} at most. Attach a shorter part, or use another model.",
            most=self.longest_context,
        )
        return joined(size, too_long)


def document_fit(
    task: Task, cases: Sequence[Case], entry: Entry, preview: Preview
) -> DocumentFit | None:
    """Returns how the task's document fits beside its longest wording and question, if known."""
    if not (task.document and preview.inspected) or entry.learned is not None:
        return None
    without_document = replace(task, document=None)
    longest_case = max(cases, key=lambda case: len(case.transcript))
    question_tokens = max(
        prompt_tokens(
            prompts.prompt_for(without_document, wording, longest_case, entry.system_prompt)
        )
        for wording in prompts.wordings_of(task)
    )
    answer_tokens = 2 * usual_answer_tokens([longest_case])
    return DocumentFit.of(task.document, entry, preview, question_tokens, answer_tokens)


def pages_left_out(document: Attachment) -> Message | None:
    """Returns a warning if some of the document's content is not in its text."""
    return document.left_out()
