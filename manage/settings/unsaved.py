"""Changes to one model or the defaults that have not been saved yet."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from access.roles import AT_THE_MACHINE, User
from catalog.addresses import locate
from catalog.document import value_at
from catalog.fields import checked, cpu_ranges, label_of, path_of, value_in
from catalog.saving import Edit, with_edits
from catalog.schema import BARE_SOURCES, Catalog, Scope
from common.errors import UserError
from common.i18n import Message
from manage.settings.catalog_store import CatalogStore
from manage.settings.values import Values

STYLES = {"precise": 0.2, "balanced": 0.7, "creative": 1.1}  # Temperatures.


class Refusal(NamedTuple):
    setting: str
    reason: Message


@dataclass
class UnsavedChanges:
    scope: Scope
    user: User = AT_THE_MACHINE
    edits: dict[str, Edit] = field(default_factory=dict)  # By the setting's name.
    refusal: Refusal | None = None  # Of the latest change, if that was refused.
    _last: tuple[Catalog, list[Edit], Catalog] | None = None  # Pages ask on every rerun.

    def change(self, key: str, typed: Any, seen: Catalog) -> None:
        """Sets a setting, or resets it with None. `seen` is the catalogue that the user saw."""
        self.refusal = None
        try:
            self._change(key, typed, seen)
        except UserError as error:
            self.refusal = Refusal(key, error.message)
            raise

    def _change(self, key: str, typed: Any, seen: Catalog) -> None:
        self.user.require_may_change([key])
        if key == "source" and typed:
            located = locate(typed, seen.file.parent)
            self._change("revision", located.get("revision"), seen)
            self._change("gguf", located.get("gguf"), seen)
            typed = located["source"]
        if key in BARE_SOURCES and typed:
            typed = locate(typed, seen.file.parent)["source"]
        value = None if typed is None else checked(key, typed, called=label_of(key))
        if value == value_in(seen.own[self.scope], key):
            self.drop(key)
            return
        if value is None and not Values(seen, self.scope).can_reset(key):
            raise UserError("“{key}” is missing. Add it.", key=key)
        path = path_of(self.scope, key)
        written = self.edits[key].seen if key in self.edits else value_at(seen.written, path)
        value = cpu_ranges(value) if key == "cpus" and value else value
        self.edits[key] = Edit(path, value, written)

    def drop(self, key: str) -> None:
        self.edits.pop(key, None)

    def drop_saved(self, saved: Catalog) -> None:
        """Drops the edits whose very values have been saved elsewhere meanwhile."""
        for key in self.conflicts(saved):
            edit = self.edits[key]
            if edit.value in (
                value_at(saved.written, edit.path),
                value_in(saved.own[self.scope], key),
            ):
                self.drop(key)

    def conflicts(self, saved: Catalog) -> list[str]:
        """Returns the settings that were changed elsewhere too."""
        edits = self.edits.items()
        return [key for key, edit in edits if value_at(saved.written, edit.path) != edit.seen]

    def insist(self, key: str, saved: Catalog) -> None:
        """Has the edit replace what was saved elsewhere."""
        if edit := self.edits.get(key):
            self.edits[key] = replace(edit, seen=value_at(saved.written, edit.path))

    def proposed(self, saved: Catalog, catalog_store: CatalogStore) -> Catalog:
        """Returns the catalogue as a save would leave it, with all that its aliases spread."""
        if not self.edits:
            return saved
        edits = [
            replace(edit, seen=value_at(saved.written, edit.path)) for edit in self.edits.values()
        ]
        if not (self._last and self._last[0] is saved and self._last[1] == edits):
            self._last = saved, edits, catalog_store.parse(with_edits(saved.content, edits))
        return self._last[2]
