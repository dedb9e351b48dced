"""The head of each chat column: its model, its temporary settings, and what to expect."""

from functools import partial
from typing import Any

import streamlit as st

from backends.preview import LIGHTER
from catalog.fields import checked, label_of
from catalog.schema import Catalog, Entry
from catalog.settings import Generation
from common.i18n import tr
from common.units import size_text
from compare.chat.conversation import Conversation
from compare.chat.seats import Seat, mend
from compare.outlooks import Outlook
from ui import session
from ui.notices import toasting
from ui.settings_widgets import explanation, setting_widget
from ui.text import plain
from ui.widgets import fold

TEMPORARY = ("temperature", "top_p", "max_new_tokens", "seed")


def mend_seats(conversation: Conversation, catalog: Catalog) -> None:
    """After a change to the catalogue. What it took is shown through the next turn."""
    if told := [line for seat in conversation.seats for line in mend(seat, catalog)]:
        st.session_state.mended = conversation.id, len(conversation.turns), told


def draw_seats(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    """Returns the entries whose outlook is still being found."""
    with st.container():
        mended, at, told = st.session_state.get("mended", (None, 0, []))
        if mended == conversation.id and len(conversation.turns) <= at + 1:
            st.warning(plain("\n".join(map(str, told))), icon=":material/info:")
    turns = conversation.turns
    if not (conversation.blind and turns) and not any(turn.veiled for turn in turns):
        return _columns(conversation, catalog)
    # Above shuffled answers, they would look like their headings.
    label = tr("Models taking part ({count})", count=len(conversation.seats))
    if opened := fold(label, f"seats-{conversation.id}"):
        with opened:
            st.caption(tr("The answers of a blind turn are not in this order."))
            return _columns(conversation, catalog)
    return []


def _columns(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    awaited = []
    for seat, column in zip(conversation.seats, st.columns(len(conversation.seats)), strict=True):
        entry = conversation.entry_for(seat, catalog)
        outlook = session.workspace().outlooks.get(entry)
        with column:
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                _model_choice(seat, catalog)
                _settings(conversation, seat, entry, outlook)
                _remove_button(conversation, seat)
            if seat.overrides:
                st.caption(
                    plain(" · ".join(f"{label_of(k)} = {v}" for k, v in seat.overrides.items()))
                )
            if session.workspace().registry.loaded(entry) or conversation.running:
                continue
            if outlook:
                _expectations(seat, entry, outlook)
            else:
                st.caption(tr("Finding out what this model needs…"))
                awaited.append(entry)
    return awaited


def add_seat(conversation: Conversation, catalog: Catalog) -> None:
    seated = [seat.model for seat in conversation.seats]
    ids = list(catalog.models)
    after_last = ids.index(seated[-1]) + 1 if seated[-1] in ids else 0
    unseated = (model for model in ids[after_last:] + ids[:after_last] if model not in seated)
    if len(seated) < session.MAX_COLUMNS:
        conversation.seats.append(Seat(next(unseated, ids[0])))


def _model_choice(seat: Seat, catalog: Catalog) -> None:
    key = f"model-{seat.id}"

    def choose() -> None:
        seat.model = st.session_state[key]
        seat.overrides = {k: v for k, v in seat.overrides.items() if k in TEMPORARY}

    shown = catalog.names()
    st.session_state[key] = seat.model
    st.selectbox(
        tr("Model"),
        shown,
        format_func=shown.__getitem__,
        key=key,
        on_change=choose,
        label_visibility="collapsed",
    )


def _settings(
    conversation: Conversation, seat: Seat, entry: Entry, outlook: Outlook | None
) -> None:
    @toasting
    def change(name: str, value: Any) -> None:
        if value is None:
            seat.overrides.pop(name, None)
        else:
            seat.overrides[name] = checked(name, value)

    def copy_to_all() -> None:
        mine = {key: value for key, value in seat.overrides.items() if key in TEMPORARY}
        for other in conversation.seats:
            other.overrides = {
                k: v for k, v in other.overrides.items() if k not in TEMPORARY
            } | mine

    defaults = outlook.preview.checkpoint_defaults if outlook and outlook.preview else {}
    values = Generation.model_validate(defaults | entry.generation.given())
    help_text = tr("Settings for this column")
    with st.popover("", icon=":material/tune:", help=help_text, key=f"settings-{seat.id}"):
        st.caption(tr("For this column only. The catalogue does not change."))
        for name in TEMPORARY:
            value, key, hint = getattr(values, name), f"{name}-{seat.id}", plain(explanation(name))
            setting_widget(name, value, key, partial(change, name), help=hint)
        with st.container(horizontal=True):
            st.button(tr("Use in all columns"), key=f"copy-{seat.id}", on_click=copy_to_all)
            st.button(tr("Reset"), key=f"reset-{seat.id}", on_click=lambda: seat.overrides.clear())


def _remove_button(conversation: Conversation, seat: Seat) -> None:
    def remove() -> None:
        others = [other for other in conversation.seats if other.id != seat.id]
        conversation.seats = others or conversation.seats

    st.button(
        "",
        icon=":material/close:",
        help=tr("Remove this column"),
        key=f"remove-{seat.id}",
        disabled=len(conversation.seats) == 1 or conversation.running,
        on_click=remove,
    )


def _expectations(seat: Seat, entry: Entry, outlook: Outlook) -> None:
    if seen := outlook.preview:
        lines = [str(notice) for notice in seen.notices]
        if seen.needs.download:
            size = size_text(seen.needs.download)
            lines.append(tr("Your first message downloads it ({size}).", size=size))
            lines += [tr("Licence: {licence}.", licence=entry.licence)] if entry.licence else []
        st.caption(plain(" ".join([*lines, str(seen.summary())])))
    if outlook.problem:
        st.warning(plain(outlook.problem), icon=":material/warning:")
    if outlook.lighter_fits:
        st.button(
            tr("Use transformers in bfloat16"),
            key=f"lighter-{seat.id}",
            on_click=lambda: seat.overrides.update(LIGHTER),
        )
