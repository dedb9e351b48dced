"""The head of each chat column: its model, its temporary settings, and what to expect."""

from functools import partial

import streamlit as st

from backends.preview import Preview, offers
from catalog.fields import label_of, value_text
from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.chat.columns import Column, mend, offer_in
from compare.chat.conversation import Conversation
from compare.previews import Readiness
from scoring.words import shortened
from ui import session
from ui.chat.column_actions import (
    TEMPORARY,
    change_model,
    change_setting,
    copy_settings_to_all,
    remove_column,
    reset_settings,
    take_offer,
    use_models,
)
from ui.chat.draft import OpenChat
from ui.chat.expectations import (
    draw_expectations,
    draw_obstacles,
    draw_server_offer,
    draw_unreachable,
    start_on_models_that_run,
    working_models,
)
from ui.family_picker import draw_family_picker
from ui.pickers import model_names, offer_key, offer_names
from ui.settings_widgets import explanation, setting_widget
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.text import plain
from ui.widgets import fold


def mend_columns(conversation: Conversation, catalog: Catalog) -> None:
    """Fits the columns to a changed catalogue. What that took is shown through the next turn."""
    notes = [note for column in conversation.columns for note in mend(column, catalog)]
    if notes:
        chat = held(OpenChat)
        chat.mending_notes, chat.mended_at = notes, (conversation.id, len(conversation.turns))


def draw_columns(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    """Draws the columns' heads, and returns the entries whose preview is still being found."""
    with st.container():
        chat = held(OpenChat)
        mended_id, turns_by_then = chat.mended_at
        if mended_id == conversation.id and len(conversation.turns) <= turns_by_then + 1:
            st.warning(plain("\n".join(map(str, chat.mending_notes))), icon=":material/info:")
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
    with st.container():
        if not conversation.turns:
            models = Binding("columns", [c.model for c in conversation.columns], use_models)
            draw_family_picker(catalog, models, session.MAX_COLUMNS, at_once=True)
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
            is_loaded = session.workspace().registry.loaded(entry)
            needs_preview = conversation.documents and not preview  # To tell whether that fits.
            if conversation.running or (is_loaded and not needs_preview):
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
        draw_server_offer(conversation, catalog)
    if unreachable:  # One of them may turn out to work.
        readiness = session.workspace().previews.readiness
        entries = catalog.models.values()
        awaited += [entry for entry in entries if readiness(entry) == Readiness.UNKNOWN]
    return awaited


def _overrides(column: Column, catalog: Catalog) -> None:
    offer = offer_in(column, catalog)
    changed = [
        tr(
            "{setting}: {value}",
            setting=label_of(name),
            value=shortened(str(value_text(name, value)), 40),
        )
        for name, value in column.overrides.items()
        if name not in offer
    ]
    if lines := [*offer_names([offer] if offer else []).values(), *changed]:
        st.caption(plain(" · ".join(lines)))


def _model_choice(column: Column, names: dict[str, str]) -> None:
    model = Binding(f"model-{column.id}", column.model, partial(change_model, column.id))
    inputs.select(tr("Model"), model, names, label_visibility="collapsed")


def _precision_choice(column: Column, catalog: Catalog) -> None:
    possible = offers(catalog.entry(column.model))
    if possible:
        taken = offer_key(offer_in(column, catalog))
        inputs.select(
            str(label_of("precision")),
            Binding(f"precision-{column.id}", taken, partial(take_offer, column.id)),
            {"": tr("As in the catalogue")} | offer_names(possible),
            help=tr("To compare precisions, put the same model in two columns, and change one."),
        )


def _settings(
    conversation: Conversation, column: Column, catalog: Catalog, preview: Preview | None
) -> None:
    entry = conversation.entry_for(column, catalog)
    values = entry.generation_over(preview.unloaded.checkpoint_defaults if preview else {})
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
                change = partial(change_setting, column.id, name)
                setting = Binding(f"{name}-{column.id}", value, change)
                setting_widget(name, setting, help=plain(explanation(name)))
        with st.container(horizontal=True):
            label = tr("Use in all columns")
            inputs.button(label, copy_settings_to_all, column.id, key=f"copy-{column.id}")
            inputs.button(tr("Reset"), reset_settings, column.id, key=f"reset-{column.id}")


def _remove_button(conversation: Conversation, column: Column) -> None:
    inputs.button(
        "",
        remove_column,
        column.id,
        icon=":material/close:",
        help=tr("Remove this column"),
        key=f"remove-{column.id}",
        disabled=len(conversation.columns) == 1 or conversation.running,
    )
