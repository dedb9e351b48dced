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


def _claimed(claim: Path) -> dict[str, str]:
    """Each folder's kind, by its name."""
    lines = claim.read_text().splitlines() if claim.exists() else []
    return {name: kind for name, _, kind in (line.partition(" ") for line in lines)}


def supersede(entry: Entry, folder: Path, kind: str = "") -> None:
    """The entry's weights now give `folder`, whose name begins with their digest and a hyphen.

    Their other kinds of copy stay. What they gave before goes, unless other weights give it.
    """
    claims, digest = cache_folder("claims"), folder.name.partition("-")[0]
    weights = entry.model_dump_json(include={"source", "revision", "adapter"})
    before = _claimed(claim := claims / name_for(folder.parent.name, weights))
    now = {n: k for n, k in before.items() if k != kind and n.startswith(f"{digest}-")}
    if (now := now | {folder.name: kind}) != before:
        write_atomically(claim, "\n".join(map(" ".join, now.items())).encode())
        for name in set(before).difference(*map(_claimed, claims.glob("[!.]*"))):
            _remove(old := folder.with_name(name), guarded_as=old)
