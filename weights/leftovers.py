"""Clearing the cache of what nothing will read again."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from catalog.schema import Entry
from common.folders import cache_folder, write_atomically
from weights.fingerprints import name_for

BUILT = ("runtime", "merged", "converted")


def _remove(folder: Path, guarded_as: Path) -> None:
    with suppress(OSError), FileLock(f"{guarded_as}.lock", blocking=False):  # Held: it is in use.
        shutil.rmtree(folder)


def remove_drafts() -> None:
    """What a killed Abreast was building. Downloads stay, as they resume."""
    with suppress(OSError):  # Whatever needs the cache will say so.
        for kind in BUILT:
            for draft in (cache_folder() / kind).glob("*.partial"):
                _remove(draft, guarded_as=draft.with_suffix(""))


def supersede(entry: Entry, folder: Path) -> None:
    """The entry's weights now give `folder`. What they gave before goes, unless others give it."""
    claims = cache_folder("claims")
    weights = entry.model_dump_json(include={"source", "revision", "adapter"})
    claim = claims / name_for(folder.parent.name, weights)
    before = claim.read_text() if claim.exists() else ""
    if before != folder.name:
        write_atomically(claim, folder.name.encode())
        if before and all(other.read_text() != before for other in claims.glob("[!.]*")):
            _remove(old := folder.with_name(before), guarded_as=old)
