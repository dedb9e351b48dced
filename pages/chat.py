"""Chat: one prompt, and up to four models answering side by side."""

import threading

import streamlit as st

from access.roles import User
from catalog.schema import Catalog, Entry
from common.i18n import msg, tr
from compare.chat.conversation import Conversation
from ui import session
from ui.catalogue import current_catalog
from ui.chat.columns import add_column, draw_columns, mend_columns
from ui.chat.turns import draw_turns
from ui.live import follow
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import named, side_by_side

SUGGESTIONS = (
    msg("Explain in three sentences why the sky is blue."),
    msg("Write a polite email that moves a meeting to Friday."),
    msg("Write a Python function that checks for a leap year."),
    msg("用一句话介绍长城。"),
)


def show() -> None:
    catalog = current_catalog()
    conversation = session.conversation(catalog)
    drawn = conversation.drawn = conversation.drawn or threading.Event()
    mend_columns(conversation, catalog)
    waiting: list[str] = st.session_state.setdefault("waiting_prompts", [])
    if waiting and not conversation.running:
        _ask(conversation, waiting, catalog, st.session_state.get("order") == "together", user())
        st.rerun()
    was_running = conversation.running
    _toolbar(conversation, catalog)
    awaited = draw_columns(conversation, catalog)
    live = draw_turns(conversation, catalog)
    if not conversation.turns:
        _suggestions(waiting)
    _prompt_box(conversation, waiting)
    previews = session.workspace().previews
    if was_running:
        follow(live, until=lambda: not conversation.running, laid_out=drawn.set)
    elif awaited:
        follow([], until=lambda: any(previews.get(entry) for entry in awaited))


@toasting
def _ask(
    conversation: Conversation, waiting: list[str], catalog: Catalog, together: bool, asker: User
) -> None:
    # A click can end this run at any look at the state, so the prompt is taken only after the last.
    conversation.ask(waiting.pop(0), catalog, together, asker)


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
        conversation.blind = st.session_state.blind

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
    popover = st.popover(tr("System prompt"), icon=":material/assignment:", key=f"edit-{key}")
    with popover, st.form(f"form-{key}", border=False):
        st.text_area(tr(field.description or ""), shown, key=key)
        st.form_submit_button(
            tr("Set it and clear the history"),
            type="primary",
            on_click=lambda: session.start_afresh(st.session_state[key]),
        )


def _suggestions(waiting: list[str]) -> None:
    st.subheader(tr("Ask one question, and compare the answers"), anchor=False)
    st.caption(tr("Pick the models above. Then type below, or try one of these:"))
    with st.container(horizontal=True):
        for suggestion in map(str, SUGGESTIONS):
            st.button(suggestion, on_click=waiting.append, args=(suggestion,))


def _prompt_box(conversation: Conversation, waiting: list[str]) -> None:
    with st.bottom:
        with side_by_side():
            if conversation.running:
                st.button(
                    tr("Stop"), icon=":material/stop:", type="primary", on_click=conversation.stop
                )
            if waiting:
                st.caption(plain(tr("Sent next: {prompt}", prompt=waiting[0][:80])))

        def submit() -> None:
            waiting.append(st.session_state.prompt)

        st.chat_input(tr("Ask all columns"), key="prompt", on_submit=submit)
