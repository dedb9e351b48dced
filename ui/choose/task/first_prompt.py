"""The first question, as each wording would send it."""

from collections.abc import Sequence

import streamlit as st

from assistants import prompts
from assistants.task import Task
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import tr
from scoring.case import Case
from ui.choose.task.room import with_room
from ui.widgets import grid

SHOWN_OF_A_MESSAGE = 3000  # Characters, from each end.


def draw_first_prompt(task: Task, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    if not (cases and entries):
        st.caption(tr("Add a question and pick a model, and the first prompt shows here."))
        return
    roles = {"system": tr("System prompt"), "user": tr("Question"), "assistant": tr("Answer")}
    wordings = prompts.wordings_of(task)
    task = with_room(task, cases, entries)
    for wording in grid(wordings, columns=min(len(wordings), 3)):
        try:
            first = prompts.without_examples(task, cases)[0]
            sent = prompts.as_sent(task, wording, first, entries[0])
        except UserError:  # It is told beside Measure.
            return
        with st.container(key=f"first-prompt-{wording.name}", gap="xsmall"):
            for message in sent:
                st.caption(roles[message["role"]])
                st.code(_ends_of(message["content"]), language=None, wrap_lines=True)


def _ends_of(text: str) -> str:
    hidden = len(text) - 2 * SHOWN_OF_A_MESSAGE
    if hidden <= 0:
        return text
    gap = tr("[{count:,} more characters are sent, and not shown here]", count=hidden)
    return f"{text[:SHOWN_OF_A_MESSAGE]}\n{gap}\n{text[-SHOWN_OF_A_MESSAGE:]}"
