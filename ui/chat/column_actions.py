"""What the inputs and buttons in a column's head do to that column."""

from typing import Any

from backends.preview import offers
from catalog.answer_forms import FORMS
from compare.chat.columns import Column
from ui import session
from ui.chat.draft import shown_column, shown_conversation
from ui.notices import toasting
from ui.pickers import offer_key

# The settings that can be changed for one column.
TEMPORARY = ("temperature", "top_p", "max_new_tokens", "seed", "system_prompt", *FORMS)


@toasting
def change_model(column_id: str, model: str) -> None:
    shown_column(column_id).change_model(model)


def use_models(models: list[str]) -> None:
    """Gives each model a column. One that has a column keeps it, with its settings."""
    conversation = shown_conversation()
    kept = {column.model: column for column in conversation.columns}
    if models != [column.model for column in conversation.columns]:
        conversation.columns = [kept.pop(model, Column(model)) for model in models]


@toasting
def take_offer(column_id: str, key: str) -> None:
    """Runs the column at an offered precision. Any other key goes back to the catalogue's."""
    column = shown_column(column_id)
    possible = offers(session.catalog_with_assistants().entry(column.model))
    column.take(next((offer for offer in possible if offer_key(offer) == key), {}))


@toasting
def change_setting(column_id: str, name: str, value: Any) -> None:
    """Sets it for the column. An emptied form also lifts the one that the catalogue forces."""
    column = shown_column(column_id)
    listed = session.catalog_with_assistants().entry(column.model)
    lifts_a_form = value is None and name in FORMS and getattr(listed.generation, name)
    column.set(name, "" if lifts_a_form else value)


@toasting
def reset_settings(column_id: str) -> None:
    shown_column(column_id).overrides.clear()


@toasting
def copy_settings_to_all(column_id: str) -> None:
    overrides = shown_column(column_id).overrides
    copied = {name: value for name, value in overrides.items() if name in TEMPORARY}
    for column in shown_conversation().columns:
        kept = {name: value for name, value in column.overrides.items() if name not in TEMPORARY}
        column.overrides = kept | copied


def remove_column(column_id: str) -> None:
    conversation = shown_conversation()
    others = [column for column in conversation.columns if column.id != column_id]
    if others:
        conversation.columns = others
