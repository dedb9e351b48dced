"""The catalogue file of a running Abreast: read when it changes, saved safely, versions kept."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from backends.kinds import backend_rules
from catalog import saving
from catalog.merging import merged
from catalog.reading import MAX_BYTES, parse_catalog, read_content, too_large
from catalog.schema import Catalog
from common.errors import UserError
from common.folders import data_folder, remove_abandoned_drafts
from history.catalog_versions import CatalogVersions, Version
from history.database import Database

# It raises to refuse a save. The old catalogue is None where the file is broken.
Approval = Callable[[Catalog | None, Catalog], None]
Follower = Callable[[Catalog], object]


@dataclass(frozen=True)
class Saved:
    before: bytes
    after: bytes


class CatalogStore:
    def __init__(
        self, file: Path, database: Database, on_change: Follower = lambda _: None
    ) -> None:
        self._on_change = on_change
        self.file, self.versions = file, CatalogVersions(database, file)
        self.last_good: Catalog | None = None
        self._kept: Catalog | None = None
        self._lock = threading.RLock()
        remove_abandoned_drafts(file.resolve().parent)

    def read(self) -> Catalog:
        """The file as it is now."""
        with self._lock:
            content = read_content(self.file)
            if self.last_good is None or content != self.last_good.content:
                return self._adopt(self.parse(content))
            return self.last_good

    def read_and_keep(self) -> Catalog:
        """For the dashboard, which offers the last good version should the file break."""
        with self._lock:
            if (catalog := self.read()) is not self._kept:
                self._kept = catalog
                with suppress(UserError):  # An unusable history must not stop a chat.
                    self.versions.keep(catalog.content, "found")
            return catalog

    def parse(self, content: bytes) -> Catalog:
        return parse_catalog(content, self.file, backend_rules())

    def content(self) -> bytes:
        """Whether it is valid or not."""
        return read_content(self.file) if self.file.exists() else b""

    def fall_back_on(self, version: Version) -> None:
        """While the file is broken. It is left as it is."""
        self._adopt(self.parse(version.content))

    def edit(self, edits: Sequence[saving.Edit], approve: Approval | None = None) -> Saved:
        return self._save(lambda now: saving.with_edits(self.parse(now).content, edits), approve)

    def replace(self, seen: bytes, wanted: bytes, approve: Approval | None = None) -> Saved:
        """Go from `seen` to `wanted`, and keep whatever else has changed since."""
        return self._save(lambda now: merged(seen, wanted, now), approve)

    def _save(self, change: Callable[[bytes], bytes], approve: Approval | None) -> Saved:
        name = hashlib.sha256(bytes(self.file.resolve())).hexdigest()[:16]
        with self._lock, FileLock(data_folder("locks") / name):
            before = None
            while before != (now := self.content()):  # An editor takes no lock, so look again.
                before, new, old = now, self.parse(change(now)), self._outgoing(now)
                if approve:
                    approve(old, new)
                if now:
                    self.versions.keep(now, "found" if old else "broken")
            saving.write(self.file, new.content)
            self._adopt(new)
            with suppress(UserError):  # It is saved by now, and a later read keeps it as found.
                self.versions.keep(new.content, "saved")
        return Saved(now, new.content)

    def _adopt(self, catalog: Catalog) -> Catalog:
        self.last_good = catalog
        self._on_change(catalog)
        return catalog

    def _outgoing(self, content: bytes) -> Catalog | None:
        if len(content) > MAX_BYTES:  # Only its beginning was read, so it could not be kept.
            raise too_large(self.file)
        with suppress(UserError):
            return self.parse(content)
        return None
