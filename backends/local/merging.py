"""The cache of base models with an adapter merged in. Each is then a checkpoint like any other."""

import shutil
from contextlib import suppress
from typing import Any

from backends.contract import Room, require_room
from backends.local.process import QUIET, run_task
from common.errors import UserError
from common.folders import building
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB
from weights import leftovers
from weights.adapters import TOKENIZER_FILES, Adapter
from weights.checkpoint import Checkpoint
from weights.model import MERGED_WIDTH, Weights, merged_folder

SMALL_FILES = (".json", ".jinja", ".txt", ".model", ".py")


def peak_memory(parameters: int) -> int:
    return 700 * MB + MERGED_WIDTH * parameters


def merge(base: Checkpoint, adapter: Adapter, spec: dict[str, Any], job: Job) -> None:
    """The caller holds the folder's lock."""
    with building(merged_folder(base, adapter)) as draft:
        files = {"config": str(adapter.config_file), "weights": str(adapter.weights)}
        whole = {**spec, **files, "checkpoint": str(base.folder), "merged": str(draft)}
        progress = Progress(msg("Merging the adapter, once"))
        run_task("backends.worker.merge", whole, QUIET, job, progress)
        small = (file for file in base.folder.iterdir() if file.suffix in SMALL_FILES)
        for file in small:
            if file.name not in ("config.json", "model.safetensors.index.json"):
                shutil.copyfile(file, draft / file.name)
        for name in TOKENIZER_FILES:
            if (adapter.root / name).is_file():
                shutil.copyfile(adapter.root / name, draft / name)


def _is_whole(merged: Checkpoint) -> bool:
    with suppress(UserError):
        merged.verify()
        return True
    return False


def prepare(weights: Weights, job: Job, room: Room) -> Checkpoint:
    """What an engine loads, once the weights are fetched."""
    if weights.adapter is None:
        return weights.base
    folder = merged_folder(weights.base, weights.adapter)
    leftovers.supersede(weights.entry, folder)
    with job.locking(folder, msg("Waiting for another Abreast to prepare this model")):
        if not _is_whole(Checkpoint(folder)):
            require_room(peak_memory(weights.inspect(job).parameters), room, job)
            spec = {"trust_remote_code": weights.entry.trust_remote_code}
            merge(weights.base, weights.adapter, spec, job)
    Checkpoint(folder).verify()
    return Checkpoint(folder)
