"""The row above Chat's columns: what holds for the whole conversation."""

import streamlit as st

from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.chat.columns import Column, entry_in
from compare.chat.conversation import Conversation
from ui import session
from ui.chat.draft import ChatDraft, shown_conversation, start_afresh
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.widgets import side_by_side


def draw_toolbar(conversation: Conversation, catalog: Catalog) -> None:
    with side_by_side():
        order = inputs.segments(
            tr("Models answer"),
            inputs.field(draft_of(ChatDraft), "order"),
            {"in turn": tr("In turn"), "together": tr("Together")},
            label_visibility="collapsed",
        )
        st.caption(
            tr("They will slow each other.")
            if order == "together"
            else tr("One at a time, for fair figures."),
            help=tr("Models that answer at the same time share the machine, and slow each other."),
        )
        _blind_switch(conversation)
        inputs.button(
            tr("Add a column"),
            _add_column,
            icon=":material/add:",
            disabled=len(conversation.columns) >= session.MAX_COLUMNS,
        )
        _system_prompt(conversation, catalog)
        inputs.button(
            tr("Clear"),
            _clear,
            icon=":material/delete_sweep:",
            help=tr("Start a new conversation. This one stays stored."),
            disabled=not conversation.turns,
        )


def _blind_switch(conversation: Conversation) -> None:
    def switch(is_on: bool) -> None:
        shown_conversation().blind = is_on

    is_possible = len(conversation.columns) > 1
    inputs.toggle(
        tr("Blind"),
        Binding("blind", conversation.blind and is_possible, switch),
        help=tr(
            "Hide the names and shuffle the answers until you vote. It takes two columns or "
            "more. The ratings are on the History page."
        ),
        disabled=not is_possible,
    )


def _add_column() -> None:
    """Adds the model that follows the last column's in the catalogue, and that no column has."""
    conversation = shown_conversation()
    shown = [column.model for column in conversation.columns]
    models = list(session.writers(session.catalog_in_use()))
    after_last = models.index(shown[-1]) + 1 if shown[-1] in models else 0
    unshown = (model for model in models[after_last:] + models[:after_last] if model not in shown)
    if len(shown) < session.MAX_COLUMNS:
        conversation.columns.append(Column(next(unshown, models[0])))


def _clear() -> None:
    start_afresh(shown_conversation().system_prompt)


def _system_prompt(conversation: Conversation, catalog: Catalog) -> None:
    icon = "assignment" if conversation.system_prompt is None else "assignment_turned_in"
    key = f"edit-system-{conversation.id}"  # A new conversation closes it.
    with st.popover(tr("Instructions"), icon=f":material/{icon}:", key=key):
        label = tr(Entry.model_fields["system_prompt"].description or "")
        inputs.text_area(label, _typed_system_prompt(conversation, catalog))
        inputs.button(tr("Set it and clear the history"), _set_system_prompt, type="primary")


def _typed_system_prompt(conversation: Conversation, catalog: Catalog) -> Binding[str]:
    """Binds the box to what was typed, else the conversation's prompt, else its first model's."""
    in_use = conversation.system_prompt
    if in_use is None:
        in_use = entry_in(Column(conversation.columns[0].model), catalog).system_prompt
    return inputs.entry(draft_of(ChatDraft).typed_system_prompts, conversation.id, in_use)


def _set_system_prompt() -> None:
    start_afresh(
        _typed_system_prompt(shown_conversation(), session.catalog_with_assistants()).value
    )
