"""The head of each chat column: its model, its temporary settings, and what to expect."""

from functools import partial
from typing import Any

import streamlit as st

from backends.preview import Preview, offers
from catalog.answer_forms import FORMS
from catalog.fields import label_of, value_text
from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.chat.columns import Column, mend, offer_in
from compare.chat.conversation import Conversation
from compare.previews import Readiness
from scoring.words import shortened
from ui import session
from ui.chat.expectations import (
    draw_expectations,
    draw_obstacles,
    draw_unreachable,
    start_on_models_that_run,
    working_models,
)
from ui.notices import toasting
from ui.pickers import model_names, offer_key, offer_names
from ui.settings_widgets import explanation, setting_widget
from ui.text import plain
from ui.widgets import fold, if_changed, key_showing, named

TEMPORARY = ("temperature", "top_p", "max_new_tokens", "seed", "system_prompt", *FORMS)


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
    awaited, unreachable = start_on_models_that_run(conversation, catalog), {}
    names, spare = model_names(catalog), working_models(conversation, catalog)
    cells = st.columns(len(conversation.columns))
    for column, cell in zip(conversation.columns, cells, strict=True):
        entry = conversation.entry_for(column, catalog)
        preview = session.workspace().previews.get(entry)
        with cell:
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                _model_choice(column, names)
                _settings(conversation, column, catalog, preview)
                _remove_button(conversation, column)
            _overrides(column, catalog)
            if preview and not conversation.running:
                draw_obstacles(conversation, column, entry, preview)
            is_awaited = conversation.document and not preview
            if (
                session.workspace().registry.loaded(entry) and not is_awaited
            ) or conversation.running:
                continue
            if not preview:
                st.caption(tr("Finding out what this model needs…"))
                awaited.append(entry)
                continue
            stuck = preview.problem and not preview.lighter
            draw_expectations(column, entry, preview, next(spare, None) if stuck else None)
            if preview.problem and not preview.inspected:
                unreachable[entry.name] = preview.problem
    with st.container():
        draw_unreachable(conversation, unreachable)
    if unreachable:  # One of them may turn out to work.
        readiness = session.workspace().previews.readiness
        awaited += [e for e in catalog.models.values() if readiness(e) == Readiness.UNKNOWN]
    return awaited


def _overrides(column: Column, catalog: Catalog) -> None:
    offer = offer_in(column, catalog)
    changed = [
        f"{label_of(k)} = {shortened(str(value_text(k, value)), 40)}"
        for k, value in column.overrides.items()
        if k not in offer
    ]
    if lines := [*offer_names([offer] if offer else []).values(), *changed]:
        st.caption(plain(" · ".join(lines)))


def add_column(conversation: Conversation, catalog: Catalog) -> None:
    shown = [column.model for column in conversation.columns]
    ids = list(catalog.models)
    after_last = ids.index(shown[-1]) + 1 if shown[-1] in ids else 0
    unshown = (model for model in ids[after_last:] + ids[:after_last] if model not in shown)
    if len(shown) < session.MAX_COLUMNS:
        conversation.columns.append(Column(next(unshown, ids[0])))


def _model_choice(column: Column, names: dict[str, str]) -> None:
    key = key_showing(f"model-{column.id}", column.model)

    def choose() -> None:
        if st.session_state[key] in names:  # Not a name that changed as it was clicked.
            column.change_model(st.session_state[key])

    st.session_state[key] = column.model
    st.selectbox(
        tr("Model"),
        **named(names),
        label_visibility="collapsed",
        key=key,
        on_change=if_changed(key, column.model, choose),
    )


def _precision_choice(column: Column, catalog: Catalog) -> None:
    possible = {offer_key(offer): offer for offer in offers(catalog.entry(column.model))}
    taken = offer_key(offer_in(column, catalog))
    key = key_showing(f"precision-{column.id}", taken)

    def choose() -> None:
        column.take(possible.get(st.session_state[key], {}))

    if possible:
        st.session_state[key] = taken
        st.selectbox(
            str(label_of("precision")),
            **named({"": tr("As in the catalogue")} | offer_names(possible.values())),
            help=tr("To compare precisions, put the same model in two columns, and change one."),
            key=key,
            on_change=if_changed(key, taken, choose),
        )


def _settings(
    conversation: Conversation, column: Column, catalog: Catalog, preview: Preview | None
) -> None:
    @toasting
    def change(name: str, value: Any) -> None:
        is_lifted = value is None and name in FORMS and getattr(listed.generation, name)
        column.set(name, "" if is_lifted else value)

    def copy_to_all() -> None:
        mine = {key: value for key, value in column.overrides.items() if key in TEMPORARY}
        for other in session.held_conversation().columns:
            kept = {key: value for key, value in other.overrides.items() if key not in TEMPORARY}
            other.overrides = kept | mine

    entry, listed = conversation.entry_for(column, catalog), catalog.entry(column.model)
    defaults = preview.unloaded.checkpoint_defaults if preview else {}
    values = entry.generation_over(defaults)
    help_text = tr("Settings for this column")
    with st.popover("", icon=":material/tune:", help=help_text, key=f"settings-{column.id}"):
        st.caption(tr("For this column only. The catalogue does not change."))
        _precision_choice(column, catalog)
        place = st.container()
        for name in TEMPORARY:
            value = entry.system_prompt if name == "system_prompt" else getattr(values, name)
            if name == "system_prompt":
                place = st.expander(tr("Prompt and answer's form"), key=f"forms-{column.id}")
            with place:
                key, hint = f"{name}-{column.id}", plain(explanation(name))
                setting_widget(name, value, key, partial(change, name), in_popover=True, help=hint)
        with st.container(horizontal=True):
            st.button(tr("Use in all columns"), key=f"copy-{column.id}", on_click=copy_to_all)
            st.button(
                tr("Reset"), key=f"reset-{column.id}", on_click=lambda: column.overrides.clear()
            )


def _remove_button(conversation: Conversation, column: Column) -> None:
    def remove() -> None:
        held = session.held_conversation()
        held.columns = [other for other in held.columns if other.id != column.id] or held.columns

    st.button(
        "",
        icon=":material/close:",
        help=tr("Remove this column"),
        key=f"remove-{column.id}",
        disabled=len(conversation.columns) == 1 or conversation.running,
        on_click=remove,
    )
