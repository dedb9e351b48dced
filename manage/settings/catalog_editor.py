"""Saving the catalogue for a user. Whatever made the new text, what it changes is what counts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from access.roles import ADMINS_ONLY, User
from backends.registry import Registry
from catalog.fields import differing
from catalog.saving import Edit, require_text
from catalog.schema import Catalog
from common.errors import UserError
from compare.cost import require_may_run
from manage.settings.catalog_store import CatalogStore, Saved


@dataclass(frozen=True)
class CatalogEditor:
    user: User
    catalog_store: CatalogStore
    registry: Registry

    def edit(self, edits: Sequence[Edit]) -> Saved:
        return self.catalog_store.edit(edits, self._approve)

    def restore(self, seen: bytes, version: bytes) -> Saved:
        return self.catalog_store.replace(seen, version, self._approve)

    def undo(self, saved: Saved) -> Saved:
        return self.restore(saved.after, saved.before)

    def rewrite(self, seen: bytes, typed: bytes) -> Saved:
        self.user.require_admin()
        require_text(seen)
        return self.catalog_store.replace(seen, typed)

    def may_go(self, old: Catalog, new: Catalog) -> bool:
        """By role alone, for a page to disable what would be refused."""
        with suppress(UserError):
            self._require_role(old, new)
            return True
        return False

    def _approve(self, old: Catalog | None, new: Catalog) -> None:
        if self.user.admin:
            return
        if old is None:  # A broken file may be an admin's work in progress.
            raise UserError(ADMINS_ONLY)
        self._require_role(old, new)
        for model, entry in new.models.items():
            require_may_run(self.user, old.models[model], entry, self.registry)

    def _require_role(self, old: Catalog, new: Catalog) -> None:
        if list(old.models) != list(new.models):
            self.user.require_admin()
        for scope, values in new.own.items():
            self.user.require_may_change(differing(old.own.get(scope, {}), values))
