"""Which engine a model will get, and whether it fits, before anything large is fetched."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from backends.contract import Backend, Footprint
from backends.fallbacks import Fallbacks
from backends.kinds import BACKENDS
from backends.variant import Variant
from catalog.fields import nested
from catalog.precisions import PRECISIONS, precision_name
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import size_text
from weights.encoders import holds_an_encoder


@dataclass(frozen=True)
class Disk:
    folder: Path
    needed: int
    free: int


@dataclass(frozen=True)
class Preview:
    variant: Variant
    unloaded: Backend  # It knows the model's defaults, and its memory with other settings.
    footprint: Footprint = field(default_factory=Footprint)
    disks: Sequence[Disk] = ()
    free_memory: int = 0
    inspected: bool = True  # False where its files could not be read, and only `problem` tells.
    problem: Message | None = None
    lighter: Mapping[str, str] | None = None  # Overrides with which it would fit.
    for_other_fields: "Preview | None" = None  # Its footprint is a part of this one's.

    @property
    def notices(self) -> list[Message]:
        return self.variant.notices + self.unloaded.notices

    @property
    def precision(self) -> str | None:
        return self.footprint.precision or self.variant.precision

    @cached_property
    def is_encoder(self) -> bool:
        return holds_an_encoder(self.footprint.folder)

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


def preview(variant: Variant, free_memory: int, job: Job) -> Preview:
    """Raises where the model cannot be read, and has a `problem` where it does not fit."""
    seen = _inspect(variant, free_memory, job)
    if prompted := variant.entry.other_fields_entry:
        _, beside = Fallbacks().attempt(
            Variant.of(prompted), partial(_inspect, free_memory=free_memory, job=job)
        )
        both = _together(seen, beside)
        return replace(both, problem=both.shortage() or beside.shortage())
    if not (shortage := seen.shortage()):
        return seen
    for offer in offers(variant.entry):
        with suppress(UserError):  # That engine cannot run it.
            other = Variant.of(variant.entry.with_values(nested(offer)))
            if not _inspect(other, free_memory, job).shortage():
                fits = msg(
                    "It does fit at {name} (the settings backend={backend} and "
                    "precision={precision}).",
                    name=precision_name(offer["precision"]),
                    **offer,
                )
                return replace(seen, problem=joined(shortage, fits), lighter=offer)
    return replace(seen, problem=shortage)


def _together(taught: Preview, prompted: Preview) -> Preview:
    """Both are loaded at once, to answer one row."""
    first, second = taught.footprint, prompted.footprint
    has_same_weights = taught.variant.entry.source == prompted.variant.entry.source
    footprint = replace(
        first,
        download=first.download + (0 if has_same_weights else second.download),
        peak_memory=first.peak_memory + second.peak_memory,
        parameters=first.parameters + (0 if has_same_weights else second.parameters),
    )
    return replace(taught, footprint=footprint, for_other_fields=prompted)


def offers(entry: Entry) -> list[dict[str, str]]:
    """The overrides for each other way to run its weights, the most faithful first."""
    if entry.ready_made or not BACKENDS[entry.backend].local:
        return []
    found = ((name, precision) for name, kind in BACKENDS.items() for precision in kind.offered)
    ordered = sorted(found, key=lambda offer: list(PRECISIONS).index(offer[1]))
    return [{"backend": name, "precision": precision} for name, precision in ordered]


def _inspect(variant: Variant, free_memory: int, job: Job) -> Preview:
    footprint = (backend := variant.kind(variant.entry)).footprint(job)
    disks: dict[int, Disk] = {}
    for folder, size in footprint.disk.items():
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        device = existing.stat().st_dev
        size += disks[device].needed if device in disks else 0
        if size:
            disks[device] = Disk(folder, size, shutil.disk_usage(existing).free)
    return Preview(variant, backend, footprint, list(disks.values()), free_memory)
