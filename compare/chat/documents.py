"""What a column is sent of its conversation's documents."""

from collections.abc import Sequence
from dataclasses import replace

from assistants.named import saved_in
from assistants.prompts import applied
from assistants.room import fitted
from assistants.task import Task
from backends.contract import ChatMessage
from backends.preview import Preview
from catalog.schema import Catalog, Entry
from compare.chat.columns import sent_to
from files.attachments import combined
from files.documents import Attachment
from runs.prompts import ModelRequest
from scoring.case import Case

SPARE_TOKENS = 160  # Beside a first question and its answer, for the turns that follow.


def task_with(
    documents: Sequence[Attachment],
    entry: Entry,
    catalog: Catalog,
    preview: Preview,
    question: str = "",
) -> Task:
    """Returns the column's task with the documents, and with the room that they need."""
    saved = saved_in(catalog, entry.id)
    own = saved.assistant.task if saved else Task()
    task = replace(own, documents=(*own.documents, *documents), context_length=None)
    return fitted(task, [Case(question)], [entry], lambda _: preview, SPARE_TOKENS)


def request_with(
    documents: Sequence[Attachment],
    entry: Entry,
    history: list[ChatMessage],
    catalog: Catalog,
    preview: Preview,
) -> ModelRequest:
    """Returns a column's request, with the whole documents or with passages of them."""
    if entry.learned is not None:  # A taught model would take passages for a part of the row.
        return ModelRequest(entry, sent_to(entry, history, catalog))
    task = task_with(documents, entry, catalog, preview, history[-1]["content"])
    entry = applied(Task(context_length=task.context_length), entry)
    whole = None if task.passage_tokens else combined(documents)
    if whole:  # In the system prompt, which is never dropped to make room.
        entry = entry.with_values({"system_prompt": whole.ahead_of(entry.system_prompt)})
    return ModelRequest(entry, sent_to(entry, history, catalog, None if whole else task))
