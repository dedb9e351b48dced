"""Chat: one prompt, and up to four models answering side by side."""

import threading

import streamlit as st

from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.chat.conversation import Conversation
from ui import session
from ui.catalogue import current_catalog
from ui.chat.columns import add_column, draw_columns, mend_columns
from ui.chat.prompts import draw_prompt_box, draw_suggestions
from ui.chat.turns import draw_turns
from ui.live import follow
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.widgets import named, side_by_side


def show() -> None:
    catalog = current_catalog()
    conversation = session.conversation(catalog)
    drawn = conversation.drawn = conversation.drawn or threading.Event()
    mend_columns(conversation, catalog)
    was_running = conversation.running  # Read once, or a reply's end could pass unseen.
    if conversation.waiting and not (was_running or conversation.paused):
        together = st.session_state.get("order") == "together"
        toasting(conversation.ask_next)(catalog, together, user())
        st.rerun()
    session.keep_setup(conversation)
    _toolbar(conversation, catalog)
    awaited = draw_columns(conversation, catalog)
    live = draw_turns(conversation, catalog)
    if not conversation.turns:
        draw_suggestions()
    draw_prompt_box(conversation)
    previews = session.workspace().previews
    if was_running:
        follow(live, until=lambda: not conversation.running, laid_out=drawn.set)
    elif awaited:
        follow([], until=lambda: any(previews.get(entry) for entry in awaited))


def _toolbar(conversation: Conversation, catalog: Catalog) -> None:
    with side_by_side():
        orders = {"in turn": tr("In turn"), "together": tr("Together")}
        st.segmented_control(
            tr("Models answer"),
            **named(orders),
            default="in turn",
            required=True,
            key="order",
            persist_state="session",
            label_visibility="collapsed",
        )
        st.caption(
            tr("Figures will be marked as contended.")
            if st.session_state.order == "together"
            else tr("One at a time, for fair figures."),
            help=tr("Models that answer at the same time share the CPU, and slow each other."),
        )
        _blind_switch(conversation)
        st.button(
            tr("Add a column"),
            icon=":material/add:",
            disabled=len(conversation.columns) >= session.MAX_COLUMNS,
            on_click=add_column,
            args=(conversation, catalog),
        )
        _system_prompt(conversation, catalog)
        st.button(
            tr("Clear"),
            icon=":material/delete_sweep:",
            help=tr("Start a new conversation. This one stays stored."),
            disabled=not conversation.turns,
            on_click=session.start_afresh,
            args=(conversation.system_prompt,),
        )


def _blind_switch(conversation: Conversation) -> None:
    def switch() -> None:
        session.held_conversation().blind = st.session_state.blind

    st.session_state.blind = conversation.blind and len(conversation.columns) > 1
    st.toggle(
        tr("Blind"),
        key="blind",
        help=tr(
            "Hide the names and shuffle the answers until you vote. It takes two columns or "
            "more. The ratings are on the History page."
        ),
        disabled=len(conversation.columns) < 2,
        on_change=switch,
    )


def _system_prompt(conversation: Conversation, catalog: Catalog) -> None:
    field, key = Entry.model_fields["system_prompt"], f"system-{conversation.id}"
    shown = conversation.system_prompt
    if shown is None and (first := catalog.models.get(conversation.columns[0].model)):
        shown = first.system_prompt
    icon = "assignment" if conversation.system_prompt is None else "assignment_turned_in"
    popover = st.popover(tr("System prompt"), icon=f":material/{icon}:", key=f"edit-{key}")
    with popover, st.form(f"form-{key}", border=False):
        st.text_area(tr(field.description or ""), shown, key=key)
        st.form_submit_button(
            tr("Set it and clear the history"),
            type="primary",
            on_click=lambda: session.start_afresh(st.session_state[key]),
        )
