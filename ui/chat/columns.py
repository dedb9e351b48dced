"""The head of each chat column: its model, its temporary settings, and what to expect."""

from functools import partial
from typing import Any

import streamlit as st

from backends.preview import Preview
from catalog.fields import checked, label_of
from catalog.schema import Catalog, Entry
from catalog.settings import Generation
from common.i18n import tr
from common.units import size_text
from compare.chat.columns import Column, mend
from compare.chat.conversation import Conversation
from ui import session
from ui.notices import toasting
from ui.settings_widgets import explanation, setting_widget
from ui.text import plain
from ui.widgets import fold, named, show_warning

TEMPORARY = ("temperature", "top_p", "max_new_tokens", "seed")


def mend_columns(conversation: Conversation, catalog: Catalog) -> None:
    """After a change to the catalogue. What it took is shown through the next turn."""
    if told := [line for column in conversation.columns for line in mend(column, catalog)]:
        st.session_state.mended = conversation.id, len(conversation.turns), told


def draw_columns(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    """Returns the entries whose preview is still being found."""
    with st.container():
        mended, at, told = st.session_state.get("mended", (None, 0, []))
        if mended == conversation.id and len(conversation.turns) <= at + 1:
            st.warning(plain("\n".join(map(str, told))), icon=":material/info:")
    turns = conversation.turns
    if not (conversation.blind and turns) and not any(turn.names_hidden for turn in turns):
        return _heads(conversation, catalog)
    # Above shuffled answers, they would look like their headings.
    label = tr("Models taking part ({count})", count=len(conversation.columns))
    if opened := fold(label, f"columns-{conversation.id}"):
        with opened:
            st.caption(tr("The answers of a blind turn are not in this order."))
            return _heads(conversation, catalog)
    return []


def _heads(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    awaited = []
    cells = st.columns(len(conversation.columns))
    for column, cell in zip(conversation.columns, cells, strict=True):
        entry = conversation.entry_for(column, catalog)
        preview = session.workspace().previews.get(entry)
        with cell:
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                _model_choice(column, catalog)
                _settings(conversation, column, entry, preview)
                _remove_button(conversation, column)
            if column.overrides:
                changed = (f"{label_of(key)} = {value}" for key, value in column.overrides.items())
                st.caption(plain(" · ".join(changed)))
            if session.workspace().registry.loaded(entry) or conversation.running:
                continue
            if preview:
                _expectations(column, entry, preview)
            else:
                st.caption(tr("Finding out what this model needs…"))
                awaited.append(entry)
    return awaited


def add_column(conversation: Conversation, catalog: Catalog) -> None:
    shown = [column.model for column in conversation.columns]
    ids = list(catalog.models)
    after_last = ids.index(shown[-1]) + 1 if shown[-1] in ids else 0
    unshown = (model for model in ids[after_last:] + ids[:after_last] if model not in shown)
    if len(shown) < session.MAX_COLUMNS:
        conversation.columns.append(Column(next(unshown, ids[0])))


def _model_choice(column: Column, catalog: Catalog) -> None:
    key = f"model-{column.id}"

    def choose() -> None:
        column.model = st.session_state[key]
        column.overrides = {k: v for k, v in column.overrides.items() if k in TEMPORARY}

    shown = named(catalog.names())
    st.session_state[key] = column.model
    st.selectbox(tr("Model"), key=key, on_change=choose, label_visibility="collapsed", **shown)


def _settings(
    conversation: Conversation, column: Column, entry: Entry, preview: Preview | None
) -> None:
    @toasting
    def change(name: str, value: Any) -> None:
        if value is None:
            column.overrides.pop(name, None)
        else:
            column.overrides[name] = checked(name, value)

    def copy_to_all() -> None:
        mine = {key: value for key, value in column.overrides.items() if key in TEMPORARY}
        for other in conversation.columns:
            kept = {key: value for key, value in other.overrides.items() if key not in TEMPORARY}
            other.overrides = kept | mine

    defaults = preview.unloaded.checkpoint_defaults if preview else {}
    values = Generation.model_validate(defaults | entry.generation.given())
    help_text = tr("Settings for this column")
    with st.popover("", icon=":material/tune:", help=help_text, key=f"settings-{column.id}"):
        st.caption(tr("For this column only. The catalogue does not change."))
        for name in TEMPORARY:
            value = getattr(values, name)
            key = f"{name}-{column.id}"
            hint = plain(explanation(name))
            setting_widget(name, value, key, partial(change, name), help=hint)
        with st.container(horizontal=True):
            st.button(tr("Use in all columns"), key=f"copy-{column.id}", on_click=copy_to_all)
            st.button(
                tr("Reset"), key=f"reset-{column.id}", on_click=lambda: column.overrides.clear()
            )


def _remove_button(conversation: Conversation, column: Column) -> None:
    def remove() -> None:
        others = [other for other in conversation.columns if other.id != column.id]
        conversation.columns = others or conversation.columns

    st.button(
        "",
        icon=":material/close:",
        help=tr("Remove this column"),
        key=f"remove-{column.id}",
        disabled=len(conversation.columns) == 1 or conversation.running,
        on_click=remove,
    )


def _expectations(column: Column, entry: Entry, seen: Preview) -> None:
    if seen.inspected:
        lines = [str(notice) for notice in seen.notices]
        if seen.footprint.download:
            size = size_text(seen.footprint.download)
            lines.append(tr("Your first message downloads it ({size}).", size=size))
            lines += [tr("Licence: {licence}.", licence=entry.licence)] if entry.licence else []
        st.caption(plain(" ".join([*lines, str(seen.summary())])))
    if seen.problem:
        show_warning(seen.problem)
    if seen.lighter:
        st.button(
            tr("Use {backend} in {precision}", **seen.lighter),
            key=f"lighter-{column.id}",
            on_click=partial(column.overrides.update, seen.lighter),
        )
