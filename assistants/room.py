"""How much of a model's context a document takes, and the context that would hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from assistants import prompts
from assistants.task import Task
from backends.preview import Preview
from backends.prompts.prompter import read_tokenizer
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from compare.verdict.needs import TEMPLATE_TOKENS, rough_tokens, usual_answer_tokens
from files.documents import Document
from scoring.case import Case
from weights.checkpoint import Checkpoint

STEP = 1024  # A raised context is a multiple of this.


@lru_cache(maxsize=32)
def _counted(folder: Path | None, text: str) -> tuple[int, bool]:
    """And whether that is exact. It is where the model's tokenizer is at hand."""
    if folder and (checkpoint := Checkpoint(folder)).has("tokenizer.json"):
        (tokenizer := read_tokenizer(checkpoint)).no_truncation()
        return len(tokenizer.encode(text, add_special_tokens=False)), True
    return rough_tokens(text) - TEMPLATE_TOKENS, False


@dataclass(frozen=True)
class Room:
    tokens: int
    exact: bool
    rest: int  # For the instructions, the longest question and an answer.
    context: int | None  # None for a server's.
    longest: int  # That the model can have. 0 where it is not known.

    @classmethod
    def of(
        cls, document: Document, entry: Entry, seen: Preview, question: int = 64, answer: int = 256
    ) -> "Room":
        tokens, exact = _counted(seen.footprint.folder, document.text)
        rest = question + min(entry.generation.max_new_tokens, answer)
        longest = seen.footprint.longest_context
        context = min(entry.engine.context_length, longest or entry.engine.context_length)
        return cls(tokens, exact, rest, context if seen.variant.kind.local else None, longest)

    @property
    def fits(self) -> bool:
        return self.context is None or self.tokens + self.rest <= self.context

    @property
    def raised(self) -> int | None:
        """The context to offer. None where it fits, or where none would hold it."""
        needed = self.tokens + self.rest
        if self.fits or needed > (self.longest or needed):
            return None
        roomy = -(-(needed + self.rest) // STEP) * STEP
        return min(roomy, self.longest or roomy)

    def describe(self) -> Message:
        count = f"{self.tokens:,}" if self.exact else msg("about {count:,}", count=self.tokens)
        if self.context is None:
            return msg(
                "The document takes {count} tokens. The server decides how many it reads.",
                count=count,
            )
        said = msg(
            "The document takes {count} of the context's {context:,} tokens.",
            count=count,
            context=self.context,
        )
        if self.fits:
            return said
        if self.raised:
            return joined(said, msg("That leaves too little room for a question and its answer."))
        beyond = msg(
            "This model holds {most:,} at most. Attach a shorter part, or use another model.",
            most=self.longest,
        )
        return joined(said, beyond)


def room_in(task: Task, cases: Sequence[Case], entry: Entry, seen: Preview) -> Room | None:
    """For a task's document, beside its longest wording and question."""
    if not (task.document and seen.inspected):
        return None
    bare, longest = replace(task, document=None), max(cases, key=lambda case: len(case.transcript))
    asked = (
        prompts.asked(bare, w, longest, entry.system_prompt) for w in prompts.wordings_of(task)
    )
    question = max(rough_tokens(case.transcript, case.system_prompt) for case in asked)
    return Room.of(task.document, entry, seen, question, 2 * usual_answer_tokens([longest]))


def pages_left_out(document: Document) -> Message | None:
    if not document.pages_without_text:
        return None
    return msg(
        "These pages have no text, and may be scans that the model does not see: {pages}.",
        pages=document.pages_without_text,
    )
