"""Freeing disk space. Only what Abreast fetched or made goes, and none that another entry needs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from access.roles import AT_THE_MACHINE, User
from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from common.errors import UserError
from manage.models.shelf import Shelf
from weights.stored import Stored


@dataclass(frozen=True)
class Belonging:
    stored: Stored
    size: int
    needed_by: list[str]  # The other models' names. It stays while there are any.


def stored_for(entry: Entry) -> list[Stored]:
    """Under any backend, as the entry may have named another before."""
    found: dict[Path, Stored] = {}
    for backend in BACKENDS.values():
        with suppress(UserError):  # A damaged file, which the model's card reports.
            found |= {stored.folder: stored for stored in backend(entry).stored()}
    return list(found.values())


def belongings(entry: Entry, catalog: Catalog) -> list[Belonging]:
    needs = {}
    for model, name in catalog.names().items():
        if model != entry.id:
            other = catalog.models[model]
            with suppress(UserError):
                needs[name] = BACKENDS[other.backend](other).reads()
    found = []
    for stored in stored_for(entry):
        files = {file.resolve() for file in stored.files}
        found.append(
            Belonging(stored, stored.size, [name for name in needs if files & needs[name]])
        )
    return found


def free_space(entry: Entry, catalog: Catalog, shelf: Shelf, user: User = AT_THE_MACHINE) -> int:
    """Returns the bytes that were freed."""
    user.require_admin()
    shelf.unload(entry)
    going = [one for one in belongings(entry, catalog) if not one.needed_by]
    for one in going:
        for file in one.stored.files:
            file.unlink(missing_ok=True)
        with suppress(OSError):  # A hub's folder keeps the small files.
            one.stored.folder.rmdir()
    return sum(one.size for one in going)
