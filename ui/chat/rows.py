"""For an assistant that reads several columns: a box for each, besides the one for the message."""

import streamlit as st

from assistants.columns import Columns
from assistants.named import saved_in
from assistants.rows import as_message, cells_in
from catalog.schema import Catalog
from compare.chat.conversation import Conversation
from ui.chat.draft import ChatDraft
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import side_by_side


def _columns_read(conversation: Conversation, catalog: Catalog) -> list[Columns]:
    """Returns the columns of each assistant in the chat that needs more than a message."""
    found = (saved_in(catalog, column.model) for column in conversation.columns)
    return [saved.assistant.columns for saved in found if saved and saved.assistant.columns.others]


def _other_headers(read: list[Columns]) -> list[str]:
    questions = {columns.read[0] for columns in read}
    headers = (header for columns in read for header in columns.read if header not in questions)
    return list(dict.fromkeys(headers))


def draw_cell_boxes(conversation: Conversation, catalog: Catalog) -> str | None:
    """Draws any boxes that are needed, and then returns the header of the message's own column."""
    read = _columns_read(conversation, catalog)
    if not read:
        return None
    with side_by_side(key="cells"):
        for header in _other_headers(read):
            cell = inputs.entry(draft_of(ChatDraft).cells, header, "")
            inputs.text(plain(header), cell, width=220)
    return read[0].read[0]


def with_cells(text: str, conversation: Conversation, catalog: Catalog) -> str:
    """Returns the prompt that has the typed text, and what is in the boxes if there are any."""
    read = _columns_read(conversation, catalog)
    if not read or read[0].read[0] in (cells_in(text) or {}):  # A whole row was pasted.
        return text
    typed = draft_of(ChatDraft).cells
    cells = {header: typed.get(header, "") for header in _other_headers(read)}
    return as_message(cells | {columns.read[0]: text for columns in read})


def draw_prompt(prompt: str, conversation: Conversation, catalog: Catalog) -> None:
    """Draws what was asked. A row has a line for each cell."""
    cells = cells_in(prompt) if _columns_read(conversation, catalog) else None
    st.text("\n".join(f"{header}: {cell}" for header, cell in cells.items()) if cells else prompt)
