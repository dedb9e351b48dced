"""A local model's weights: the checkpoint that its entry names, with any adapter merged in."""

from contextlib import suppress
from pathlib import Path

from backends import adapters, leftovers, merging, quantised
from backends.adapters import Adapter
from backends.checkpoint import Checkpoint
from backends.contract import Room, Stored, require_room
from backends.hubs import sources
from backends.hubs.sources import Survey
from catalog.schema import Entry
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import Message, msg
from common.jobs import Job


def _stamp(base: Checkpoint, adapter: Adapter | None) -> str:
    return base.stamp() + (adapter.stamp() if adapter else "")


def _is_whole(merged: Checkpoint) -> bool:
    with suppress(UserError):
        merged.verify()
        return True
    return False


class Weights:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._base: Checkpoint
        self._adapter: Adapter | None = None
        self._fetched_as = ""

    def survey(self, job: Job) -> Survey:
        """Of the base model, whose shape an adapter does not change."""
        adapter = adapters.obtain(self._entry, job, False) if self._entry.adapter else None
        model = sources.survey(adapters.with_base(self._entry, adapter), job)
        if adapter and quantised.method_of(model.config):
            raise UserError(
                msg(
                    "An adapter cannot be merged into a quantised model. "
                    "Name the original under source."
                )
            )
        return model

    def disk(self, model: Survey) -> dict[Path, int]:
        """What is still to be written, by folder."""
        disk = {model.download_folder: model.download} if model.download_folder else {}
        if self._entry.adapter and not self.ready():
            disk[cache_folder("merged")] = merging.BYTES_PER_PARAMETER * model.parameters
        return disk

    def fetch(self, job: Job, detail: Message) -> None:
        self._adapter = adapters.obtain(self._entry, job, True) if self._entry.adapter else None
        self._base = sources.obtain(adapters.with_base(self._entry, self._adapter), job, detail)
        self._fetched_as = _stamp(self._base, self._adapter)

    def prepare(self, job: Job, room: Room) -> Checkpoint:
        """After `fetch`."""
        if self._adapter is None:
            return self._base
        folder = merging.folder_for(self._base, self._adapter)
        leftovers.supersede(self._entry, folder)
        with job.locking(folder, msg("Waiting for another Abreast to prepare this model")):
            if not _is_whole(Checkpoint(folder)):
                require_room(merging.peak_memory(self.survey(job).parameters), room, job)
                spec = {"trust_remote_code": self._entry.trust_remote_code}
                merging.merge(self._base, self._adapter, spec, job)
        Checkpoint(folder).verify()
        return Checkpoint(folder)

    def unchanged(self) -> bool:
        with suppress(OSError):
            return _stamp(self._base, self._adapter) == self._fetched_as
        return False

    # The rest make no network call.

    def _on_disk(self) -> tuple[Entry, Adapter | None]:
        adapter = adapters.on_disk(self._entry) if self._entry.adapter else None
        with suppress(UserError):  # It names no base, which a survey reports.
            return adapters.with_base(self._entry, adapter), adapter
        return self._entry, adapter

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

    def ready(self) -> Checkpoint | None:
        """What an engine would load, if it is on disk."""
        entry, adapter = self._on_disk()
        base = sources.on_disk(entry)
        if not entry.adapter:
            return base
        merged = merging.folder_for(base, adapter) if base and adapter else None
        return Checkpoint(merged) if merged and merged.is_dir() else None

    def stored(self) -> list[Stored]:
        found = list(sources.downloaded_weights(self._on_disk()[0]))
        if self._entry.adapter and (merged := self.ready()):
            what = msg("The copy with the adapter merged in")
            found.insert(0, Stored(what, merged.folder, tuple(merged.folder.iterdir())))
        return found

    def brought(self) -> list[Path]:
        """The files in the user's own folder."""
        folder = self._on_disk()[0].source.get("path")
        return list(Path(folder).glob("*")) if folder else []
