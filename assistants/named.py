"""The catalogue with the saved assistants in it, so that a name works wherever an id does."""

from contextlib import suppress
from dataclasses import dataclass

from assistants.saved import Assistants, SavedAssistant
from catalog.schema import Catalog
from common.errors import UserError


@dataclass(frozen=True)
class CatalogWithAssistants(Catalog):
    """Its `models` has each assistant's entry too. It is for asking, and is never saved."""

    assistants: dict[str, SavedAssistant]

    @classmethod
    def of(cls, catalog: Catalog, saved: Assistants) -> "CatalogWithAssistants":
        """An assistant keeps its name even if the catalogue has since gained that id."""
        assistants = {}
        with suppress(UserError):  # An unusable history must not stop a chat with a model.
            assistants = {one.name: one for one in saved.all()}
        entries = {name: one.assistant.seeded_entry for name, one in assistants.items()}
        return cls(
            catalog.file,
            catalog.models | entries,
            catalog.content,
            catalog.written,
            catalog.own,
            assistants,
        )


def saved_in(catalog: Catalog, name_or_id: str) -> SavedAssistant | None:
    """Returns the assistant with that name, or None for a model's id."""
    if isinstance(catalog, CatalogWithAssistants):
        return catalog.assistants.get(name_or_id)
    return None
