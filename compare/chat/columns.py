"""A conversation's columns: their names, who may set them how, and what a new catalogue does."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from access.roles import User
from assistants.assistant import Assistant
from assistants.named import saved_in
from assistants.task import Task
from backends.contract import ChatMessage
from backends.kinds import backend_rules
from backends.preview import offers
from backends.registry import Registry
from catalog.fields import checked
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, joined, msg, tr
from compare.cost import require_may_run
from compare.variants import with_precision
from history.conversations import StoredColumn
from history.records import new_id

# An offer is another precision that a model can run at. It sets these settings.
OFFERED = ("backend", "precision")


@dataclass
class Column:
    """One model in a conversation, with the settings that were changed for it alone."""

    model: str
    overrides: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_id)

    def to_stored(self) -> StoredColumn:
        return StoredColumn(model=self.model, overrides=deepcopy(self.overrides), id=self.id)

    def take(self, offer: Mapping[str, str]) -> None:
        """Switches to an offered precision. An empty offer goes back to the catalogue's."""
        others = {name: value for name, value in self.overrides.items() if name not in OFFERED}
        self.overrides = others | dict(offer)

    def set(self, name: str, value: Any) -> None:
        """Changes a setting for this column. None goes back to the catalogue's value."""
        if value is None:
            self.overrides.pop(name, None)
        else:
            self.overrides[name] = checked(name, value)

    def change_model(self, model: str) -> None:
        """Switches to another model, at the precision that the catalogue gives that one."""
        self.model = model
        self.take({})


def column_names(columns: Sequence[StoredColumn], model_names: Mapping[str, str]) -> list[str]:
    """Names each column, so that no two that run one model on different engines are named alike.

    That is its model's name, with any precision that was picked for it. Where this does not tell
    two apart, as when only their backends differ, the rest of what was picked is added.
    """
    picks = [_engine_picked(column) for column in columns]
    short_names = [
        with_precision(model_names.get(column["model"], column["model"]), picked.get("precision"))
        for column, picked in zip(columns, picks, strict=True)
    ]
    names = []
    for name, picked in zip(short_names, picks, strict=True):
        namesakes_picks = [
            other_picked
            for other_name, other_picked in zip(short_names, picks, strict=True)
            if other_name == name
        ]
        notes = [
            f"{setting}={value}"
            for setting, value in picked.items()
            if any(other.get(setting) != value for other in namesakes_picks)
        ]
        names.append(tr("{model} ({notes})", model=name, notes=", ".join(notes)) if notes else name)
    return names


def _engine_picked(column: StoredColumn) -> dict[str, str]:
    overrides = column["overrides"]
    return {setting: overrides[setting] for setting in OFFERED if setting in overrides}


def entry_in(column: Column, catalog: Catalog, system_prompt: str | None = None) -> Entry:
    """Returns the entry that a column runs. Its own settings win over the `system_prompt`.

    For a saved assistant, that entry's system prompt is only what the user adds to its task.
    """
    if saved_in(catalog, column.model):
        system_prompt = system_prompt or ""
    shared = {} if system_prompt is None else {"system_prompt": system_prompt}
    return with_overrides(catalog.entry(column.model), shared | column.overrides, backend_rules())


def sent_to(
    entry: Entry, history: list[ChatMessage], catalog: Catalog, task: Task | None = None
) -> list[ChatMessage]:
    """Returns the messages for a column with that entry. The history ends with the new prompt.

    `task` stands in for the column's own.
    """
    saved = saved_in(catalog, entry.id)
    assistant = saved.assistant if saved else Assistant(entry)
    if saved and assistant.answers_each_row_alone:
        history = history[-1:]
    if saved and entry.system_prompt:
        history = [{"role": "system", "content": entry.system_prompt}, *history]
    return replace(assistant, task=task or assistant.task).request_for(history).messages


def offer_in(column: Column, catalog: Catalog) -> dict[str, str]:
    """Returns the offer that the column has taken, which is empty if it has taken none."""
    for offer in offers(catalog.entry(column.model)):
        if offer.items() <= column.overrides.items():
            return offer
    return {}


def require_allowed(column: Column, catalog: Catalog, user: User, registry: Registry) -> None:
    """Refuses a column with settings that the user's role may not change, or may not run."""
    # Anyone may take an offer, as it reads no new file and reaches no new server.
    offer = offer_in(column, catalog)
    user.require_may_change(name for name in column.overrides if name not in offer)
    with_offer_alone = entry_in(Column(column.model, dict(offer)), catalog)
    require_may_run(user, with_offer_alone, entry_in(column, catalog), registry)


def mend(column: Column, catalog: Catalog) -> list[Message]:
    """Makes a column usable with the catalogue as it is now, and says what it changed for that."""
    notes = []
    if column.model not in catalog.models:
        removed_model = column.model
        column.change_model(next(iter(catalog.models)))
        notes.append(
            msg(
                "{model} is no longer in the catalogue, so its column now has {other}. "
                "You can pick another.",
                model=removed_model,
                other=catalog.names()[column.model],
            )
        )
    try:
        entry_in(column, catalog)
    except UserError as error:
        column.overrides = {}
        name = catalog.names()[column.model]
        reset = msg("A column's own settings no longer suit {model}, and were reset.", model=name)
        notes.append(joined(reset, error.message))
    return notes


def change_during_reply(before: Catalog, after: Catalog, model: str) -> Message | None:
    """Says how the model changed between the catalogues at a reply's start and end, if it did."""
    if model not in after.models:
        return msg("This model left the catalogue during the reply, which went on unchanged.")
    if after.models[model].given() != before.models[model].given():
        return msg("The settings changed during this reply. They apply from the next one.")
    return None
