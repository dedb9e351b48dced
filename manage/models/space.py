"""Freeing disk space. By default only what Abreast fetched or made goes, if no model needs it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from access.roles import AT_THE_MACHINE, User
from backends.kinds import BACKENDS
from backends.taught.features import FeatureStore
from backends.variant import in_order_tried
from catalog.schema import Catalog, Entry
from common.errors import UserError
from manage.models.status import ModelManager
from weights.hubs import blobs, ownership
from weights.stored import Stored

NamedEntries = Sequence[tuple[str, Entry]]


@dataclass(frozen=True)
class ModelFiles:
    stored: Stored
    size: int
    needed_by: list[str]  # Other models and assistants. It stays while there are any.

    def may_go(self, others_downloads: bool = False) -> bool:
        """Returns whether they are deleted, with or without other programs' downloads."""
        return not self.needed_by and (self.stored.is_own or others_downloads)


def stored_for(entry: Entry) -> list[Stored]:
    """Under any backend, as the entry may have named another before."""
    found: dict[tuple[Path, bool], Stored] = {}
    for backend in BACKENDS.values():
        with suppress(UserError):  # A damaged file, which the model's card reports.
            for stored in backend(entry).stored():
                key = stored.folder, stored.is_own
                known = found.setdefault(key, stored)
                # Engines that share a copy each check it. The entry's own result goes first.
                if stored.agreement and (backend.name == entry.backend or not known.agreement):
                    found[key] = stored
    return [*found.values(), *FeatureStore.of(entry).stored()]


def _files_read_by(entry: Entry, manager: ModelManager) -> set[Path]:
    """Returns the real paths of the files that the entry runs on.

    Where it is not known which backend runs it, those of every backend that might are counted.
    """
    running = manager.variant_that_runs(entry)
    files: set[Path] = set()
    for variant in [running] if running else in_order_tried(entry):
        with suppress(UserError):
            files |= variant.kind(entry).reads()
    return files


def model_files(
    entry: Entry, catalog: Catalog, manager: ModelManager, assistants: NamedEntries = ()
) -> list[ModelFiles]:
    """Lists the entry's files, each with the other models and the assistants that run on it."""
    all_stored = stored_for(entry)
    if not all_stored:
        return []
    own_engines = manager.engines_of(entry)  # They are unloaded before anything is deleted.
    needs = defaultdict[str, set[Path]](set)
    names = catalog.names()
    others = [(names[model], other) for model, other in catalog.models.items() if model != entry.id]
    for name, other in [*others, *assistants]:
        engines = [engine for engine in manager.engines_of(other) if engine not in own_engines]
        needs[name] |= _files_read_by(other, manager).union(*(e.reads() for e in engines))
    found = []
    for stored in all_stored:
        files = {file.resolve() for file in stored.files}
        needed_by = [name for name in needs if files & needs[name]]
        found.append(ModelFiles(stored, stored.size, needed_by))
    return found


def free_space(
    entry: Entry,
    catalog: Catalog,
    manager: ModelManager,
    user: User = AT_THE_MACHINE,
    only: Path | None = None,
    others_downloads: bool = False,
    assistants: NamedEntries = (),
) -> int:
    """Deletes the entry's files, or `only` those in one folder, and returns the bytes freed.

    Downloads that Abreast did not make itself stay, unless `others_downloads` is set.
    """
    user.require_admin()
    manager.unload(entry)
    going = [
        files.stored
        for files in model_files(entry, catalog, manager, assistants)
        if files.may_go(others_downloads) and only in (None, files.stored.folder)
    ]
    sizes = {file: size for stored in going for file, size in stored.real_sizes().items()}
    for stored in going:
        blobs.delete(stored.files)
        ownership.forget(stored.files)
        with suppress(OSError):  # A hub's folder keeps the small files.
            stored.folder.rmdir()
    return sum(size for file, size in sizes.items() if not file.exists())
