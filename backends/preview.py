"""Which engine a model will get, and whether it fits, before anything large is fetched."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from backends.contract import Backend, Footprint, Unavailable
from backends.kinds import BACKENDS
from catalog.schema import Entry
from catalog.settings import Engine
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import size_text

T = TypeVar("T")

# Half the memory of DashInfer's float32 file, and no converted copy on disk.
LIGHTER = {"backend": "transformers", "precision": "bfloat16"}


class DoesNotFit(UserError):
    def __init__(self, message: Message, lighter_fits: bool) -> None:
        super().__init__(message)
        self.lighter_fits = lighter_fits


@dataclass(frozen=True)
class Disk:
    folder: Path
    needed: int
    free: int


@dataclass(frozen=True)
class Preview:
    backend: str
    notices: list[Message]
    footprint: Footprint
    disks: list[Disk]
    free_memory: int
    checkpoint_defaults: dict[str, Any]
    memory_with: Callable[[Engine, int], int]
    caveats: Callable[[Entry], dict[str, Message]]

    def summary(self) -> Message:
        if not self.footprint.peak_memory:
            return msg("It runs on a server, and takes no memory here.")
        memory = msg(
            "Needs about {needed} of memory ({free} free).",
            needed=size_text(self.footprint.peak_memory),
            free=size_text(self.free_memory),
        )
        disks = (
            msg(
                "Needs {needed} of disk ({free} free).",
                needed=size_text(disk.needed),
                free=size_text(disk.free),
            )
            for disk in self.disks
        )
        return joined(memory, *disks)

    def shortage(self) -> Message | None:
        for disk in self.disks:
            if disk.needed > disk.free:
                return msg(
                    "The disk at {folder} is too full: this needs {needed}, and {free} is free. "
                    "Free some space.",
                    folder=disk.folder,
                    needed=size_text(disk.needed),
                    free=size_text(disk.free),
                )
        if self.footprint.peak_memory > self.free_memory:
            return msg(
                "This needs about {needed} of memory, and {free} is free. "
                "Lower context_length, or pick a smaller model.",
                needed=size_text(self.footprint.peak_memory),
                free=size_text(self.free_memory),
            )
        return None


def with_fallback(entry: Entry, use: Callable[[Backend], T]) -> T:
    """Use the entry's backend or, where that cannot run it, its fallback, which then says why."""
    backend = BACKENDS[entry.backend](entry)
    while True:
        try:
            return use(backend)
        except Unavailable as obstacle:
            if backend.fallback is None:
                raise
            backend = BACKENDS[backend.fallback](entry)
            instead = msg("Running on {backend}, which is slower.", backend=backend.name)
            backend.notices.append(joined(instead, obstacle.message))


def preview(backend: Backend, free_memory: int, job: Job) -> Preview:
    footprint = backend.footprint(job)
    disks: dict[int, Disk] = {}
    for folder, size in footprint.disk.items():
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        device = existing.stat().st_dev
        size += disks[device].needed if device in disks else 0
        if size:
            disks[device] = Disk(folder, size, shutil.disk_usage(existing).free)
    used, defaults = list(disks.values()), backend.checkpoint_defaults
    asking = backend.memory_with, backend.caveats
    return Preview(backend.name, backend.notices, footprint, used, free_memory, defaults, *asking)


def require_fit(entry: Entry, seen: Preview, job: Job) -> None:
    if not (shortage := seen.shortage()):
        return
    lighter = entry.with_values({"engine": {"precision": LIGHTER["precision"]}})
    backend = BACKENDS[LIGHTER["backend"]]
    offered = backend.name in (seen.backend, BACKENDS[seen.backend].fallback)
    if not offered or preview(backend(lighter), seen.free_memory, job).shortage():
        raise DoesNotFit(shortage, lighter_fits=False)
    offer = msg(
        "It does fit on the slower transformers engine "
        "(the settings backend=transformers and precision=bfloat16)."
    )
    raise DoesNotFit(joined(shortage, offer), lighter_fits=True)
