"""A conversation's columns: who may set them how, and what a changed catalogue does to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from access.roles import User
from backends.kinds import backend_rules
from backends.preview import offers
from backends.registry import Registry
from catalog.fields import checked
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.cost import require_may_run
from history.records import new_id

OFFERED = ("backend", "precision")  # What the offer of another precision sets.


@dataclass
class Column:
    """A column: a model, and the settings changed for it alone."""

    model: str
    overrides: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_id)

    def take(self, offer: Mapping[str, str]) -> None:
        """An empty one goes back to the catalogue's precision."""
        self.overrides = {k: v for k, v in self.overrides.items() if k not in OFFERED} | dict(offer)

    def set(self, name: str, value: Any) -> None:
        """None goes back to the catalogue's value."""
        if value is None:
            self.overrides.pop(name, None)
        else:
            self.overrides[name] = checked(name, value)

    def change_model(self, model: str) -> None:
        self.model = model
        self.take({})


def entry_in(column: Column, catalog: Catalog, system_prompt: str | None = None) -> Entry:
    shared = {} if system_prompt is None else {"system_prompt": system_prompt}
    return with_overrides(catalog.entry(column.model), shared | column.overrides, backend_rules())


def offer_in(column: Column, catalog: Catalog) -> dict[str, str]:
    """The offered precision that it has taken, if any."""
    possible = offers(catalog.entry(column.model))
    return next((offer for offer in possible if offer.items() <= column.overrides.items()), {})


def require_allowed(column: Column, catalog: Catalog, user: User, registry: Registry) -> None:
    """Anyone may take another precision that is offered, which reads and reaches nothing new."""
    offered = offer_in(column, catalog)
    user.require_may_change(name for name in column.overrides if name not in offered)
    unchanged = entry_in(Column(column.model, dict(offered)), catalog)
    require_may_run(user, unchanged, entry_in(column, catalog), registry)


def mend(column: Column, catalog: Catalog) -> list[Message]:
    """Make it usable with the catalogue as it is now, and say what that took."""
    told = []
    if column.model not in catalog.models:
        gone = column.model
        column.change_model(next(iter(catalog.models)))
        told.append(
            msg(
                "{model} is no longer in the catalogue, so its column now has {other}. "
                "You can pick another.",
                model=gone,
                other=catalog.names()[column.model],
            )
        )
    try:
        entry_in(column, catalog)
    except UserError as error:
        column.overrides = {}
        name = catalog.names()[column.model]
        reset = msg("A column's own settings no longer suit {model}, and were reset.", model=name)
        told.append(joined(reset, error.message))
    return told


def change_since(before: Catalog, now: Catalog, model: str) -> list[Message]:
    """What to say under a reply that began with the one and ended with the other."""
    if model not in now.models:
        return [msg("This model left the catalogue during the reply, which went on unchanged.")]
    if now.models[model].given() != before.models[model].given():
        return [msg("The settings changed during this reply. They apply from the next one.")]
    return []
