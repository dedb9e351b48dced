"""The documents that a task answers from."""

from functools import partial

from common.digests import digest
from common.i18n import tr
from files.documents import Attachment, read_document
from ui.choose.draft import ChooseDraft
from ui.choose.questions.chosen import chosen_questions
from ui.choose.task.chosen import NO_QUESTIONS, task_for
from ui.choose.task.draft import TaskDraft
from ui.documents import UPLOAD_MB, draw_document
from ui.state import inputs


def take_document(draft: ChooseDraft, name: str, content: bytes) -> None:
    """Adds a document to the chosen questions' task. If there are none, it waits for the next."""
    document, questions = read_document(name, content), chosen_questions(draft)
    if questions:
        task_for(draft, questions).attach([document])
    else:
        draft.tasks.setdefault(NO_QUESTIONS, TaskDraft()).attach([document])


def waiting_documents(draft: ChooseDraft) -> tuple[Attachment, ...]:
    """Returns the documents that came before any questions."""
    return draft.tasks.get(NO_QUESTIONS, TaskDraft()).documents


def draw_waiting_documents(draft: ChooseDraft) -> None:
    draw_documents(draft.tasks.get(NO_QUESTIONS, TaskDraft()))


def draw_documents(task: TaskDraft) -> None:
    """Names each document, beside a button that removes it."""
    for document in task.documents:
        key, is_one_of_several = f"task-{digest(document.name)}", len(task.documents) > 1
        draw_document(document, key, partial(task.detach, document.name), is_one_of_several)


def draw_document_upload(task: TaskDraft) -> None:
    inputs.upload(
        tr("Text, Markdown, PDF or Word files. They may be long, and there may be several."),
        "task-document",
        lambda name, content: task.attach([read_document(name, content)]),
        max_upload_size=UPLOAD_MB,
        accept_multiple_files=True,
    )
