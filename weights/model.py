"""A local model's weights: the checkpoint that its entry names, with any adapter merged in."""

from contextlib import suppress
from pathlib import Path

from catalog.schema import Entry
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import Message, msg
from common.jobs import Job
from weights import adapters
from weights.adapters import Adapter
from weights.checkpoint import Checkpoint, quantisation_of
from weights.hubs import sources
from weights.hubs.sources import WeightsInfo
from weights.stored import Stored

MERGED_WIDTH = 4  # In bytes. With fewer, a small adapter's changes would be rounded away.


def merged_folder(base: Checkpoint, adapter: Adapter) -> Path:
    return cache_folder("merged") / f"{base.stamp()[:16]}-{adapter.stamp()[:16]}"


def _stamp(base: Checkpoint, adapter: Adapter | None) -> str:
    return base.stamp() + (adapter.stamp() if adapter else "")


class Weights:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.base: Checkpoint
        self.adapter: Adapter | None = None
        self._fetched_as = ""

    def inspect(self, job: Job) -> WeightsInfo:
        """Of the base model, whose shape an adapter does not change."""
        adapter = adapters.obtain(self.entry, job, False) if self.entry.adapter else None
        model = sources.inspect(adapters.with_base(self.entry, adapter), job)
        if adapter and quantisation_of(model.config):
            raise UserError(
                "An adapter cannot be merged into a quantised model. "
                "Name the original under source."
            )
        return model

    def disk(self, model: WeightsInfo) -> dict[Path, int]:
        """What is still to be written, by folder."""
        disk = {model.download_folder: model.download} if model.download_folder else {}
        if self.entry.adapter and not self.ready():
            disk[cache_folder("merged")] = MERGED_WIDTH * model.parameters
        return disk

    def fetch(self, job: Job, detail: Message) -> None:
        self.adapter = adapters.obtain(self.entry, job, True) if self.entry.adapter else None
        self.base = sources.obtain(adapters.with_base(self.entry, self.adapter), job, detail)
        self._fetched_as = _stamp(self.base, self.adapter)

    def unchanged(self) -> bool:
        with suppress(OSError):
            return _stamp(self.base, self.adapter) == self._fetched_as
        return False

    # The rest make no network call.

    def _on_disk(self) -> tuple[Entry, Adapter | None]:
        adapter = adapters.on_disk(self.entry) if self.entry.adapter else None
        with suppress(UserError):  # It names no base, which `inspect` reports.
            return adapters.with_base(self.entry, adapter), adapter
        return self.entry, adapter

    def present(self) -> bool:
        entry, adapter = self._on_disk()
        base = sources.on_disk(entry)
        has_adapter = not entry.adapter or (adapter and adapter.weights)
        return bool(base and not base.missing() and has_adapter)

    def stamp(self) -> str | None:
        with suppress(UserError, OSError):  # A load reports what is damaged.
            entry, adapter = self._on_disk()
            if self.present() and (base := sources.on_disk(entry)):
                return _stamp(base, adapter)
        return None

    def files(self) -> list[Path]:
        """Returns the files that `stamp` stands for, or none unless all are on this disk."""
        entry, adapter = self._on_disk()
        base = sources.on_disk(entry) if self.present() else None
        return [*base.files(), *(adapter.files() if adapter else ())] if base else []

    def ready(self) -> Checkpoint | None:
        """What an engine would load, if it is on disk."""
        entry, adapter = self._on_disk()
        base = sources.on_disk(entry)
        if not entry.adapter:
            return base
        merged = merged_folder(base, adapter) if base and adapter else None
        return Checkpoint(merged) if merged and merged.is_dir() else None

    def stored(self) -> list[Stored]:
        found = list(sources.downloaded_weights(self._on_disk()[0]))
        if self.entry.adapter and (merged := self.ready()):
            what = msg("The copy with the adapter merged in")
            found.insert(0, Stored(what, merged.folder, tuple(merged.folder.iterdir())))
        return found

    def brought(self) -> list[Path]:
        """The files in the user's own folder."""
        folder = self._on_disk()[0].source.get("path")
        return list(Path(folder).glob("*")) if folder else []
