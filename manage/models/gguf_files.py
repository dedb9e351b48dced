"""The ready-made files that a user can pick from, and whether each would fit."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from access.roles import User
from backends.kinds import BACKENDS
from backends.local.backend import LocalBackend
from catalog.precisions import UNQUANTISED
from catalog.schema import Catalog
from common.errors import UserError
from common.jobs import Job
from manage.models.entries import candidate, new_values
from weights.gguf.names import GgufFile
from weights.gguf.other_programs import kept_by_other_programs
from weights.gguf.ready_made import before_download, files_in


@dataclass(frozen=True)
class Pick:
    file: GgufFile
    located: dict[str, Any]
    fits: bool


def holds_gguf_files(located: dict[str, Any]) -> bool:
    """Whether it is a folder or repository of them, of which none is named yet."""
    if "gguf" in located:
        return False
    if path := located["source"].get("path"):
        return any(Path(path).glob("*.gguf")) and not any(Path(path).glob("*.safetensors"))
    return any(re.search(r"(?i)(?<![a-z])gguf", name) for name in located["source"].values())


def picks_in(located: dict[str, Any], catalog: Catalog, memory: int, user: User) -> list[Pick]:
    user.require_admin()
    entry = candidate(catalog, new_values(located))
    if not (files := files_in(entry, Job(owner=user.id))):
        raise UserError("{model} holds no whole GGUF model. Check the address.", model=entry.name)
    return [_pick(file, located | {"gguf": file.name}, catalog, memory) for file in files]


def picks_of_other_programs(catalog: Catalog, memory: int, user: User) -> list[Pick]:
    files = kept_by_other_programs() if user.admin else []
    return [_pick(file, {"source": {"path": file.name}}, catalog, memory) for file in files]


def _pick(file: GgufFile, located: dict[str, Any], catalog: Catalog, memory: int) -> Pick:
    entry = candidate(catalog, new_values(located))
    backend = BACKENDS[entry.backend](entry)
    assert isinstance(backend, LocalBackend)
    backend.inspected = before_download(file)
    return Pick(file, located, backend.memory_with(entry.engine, 1) <= memory)


def suggested(picks: list[Pick]) -> Pick:
    """The most faithful that fits. Above 8 bits, a file is only slower."""
    return min(picks, key=lambda pick: (not pick.fits, pick.file.precision in UNQUANTISED))
