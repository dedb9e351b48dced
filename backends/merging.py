"""The cache of base models with an adapter merged in. Each is then a checkpoint like any other."""

import shutil
from pathlib import Path
from typing import Any

from backends.adapters import TOKENIZER_FILES, Adapter
from backends.checkpoint import Checkpoint
from backends.process import QUIET, run_task
from common.folders import building, cache_folder
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB

BYTES_PER_PARAMETER = 4  # In bfloat16, a small adapter's changes would be rounded away.


def peak_memory(parameters: int) -> int:
    return 700 * MB + BYTES_PER_PARAMETER * parameters


def folder_for(base: Checkpoint, adapter: Adapter) -> Path:
    return cache_folder("merged") / f"{base.stamp()[:16]}-{adapter.stamp()[:16]}"


def merge(base: Checkpoint, adapter: Adapter, spec: dict[str, Any], job: Job) -> None:
    """The caller holds the folder's lock."""
    with building(folder_for(base, adapter)) as draft:
        files = {"config": str(adapter.config_file), "weights": str(adapter.weights)}
        whole = {**spec, **files, "checkpoint": str(base.folder), "merged": str(draft)}
        run_task("merge", whole, QUIET, job, Progress(msg("Merging the adapter, once")))
        small = (
            f
            for f in base.folder.iterdir()
            if f.suffix in (".json", ".jinja", ".txt", ".model", ".py")
        )
        for file in small:
            if file.name not in ("config.json", "model.safetensors.index.json"):
                shutil.copyfile(file, draft / file.name)
        for name in TOKENIZER_FILES:
            if (adapter.root / name).is_file():
                shutil.copyfile(adapter.root / name, draft / name)
