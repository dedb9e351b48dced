"""The cache of converted models, keyed by their weights."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

from backends.dashinfer import runtime
from backends.local.process import run_task
from common.folders import building
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB
from weights.architecture import rope_settings
from weights.checkpoint import Checkpoint, Shape
from weights.converted import ConvertedCopy

# Raise this when a change here alters the files that are written.
FORMAT = 1


def converted_size(shape: Shape) -> int:
    """Always float32, with the output layer written out even where it is tied."""
    attention = 2 * shape.head_dim * (shape.heads + shape.kv_heads)
    layer = shape.hidden * (attention + 3 * shape.intermediate)
    return 4 * (shape.layers * layer + 2 * shape.vocabulary * shape.hidden)


def peak_memory(shape: Shape) -> int:
    return 400 * MB + 3 * 4 * shape.vocabulary * shape.hidden


class DashInferCopy(ConvertedCopy):
    def __init__(self, digest: str) -> None:
        super().__init__(
            digest, "dashinfer", "float32", f"{runtime.PACKAGES.folder().name}-{FORMAT}"
        )
        # Copies on users' disks have this name, and making one again takes minutes.
        self.folder = self.folder.with_name(f"{digest}-{self.version}")


def recipe(checkpoint: Checkpoint) -> dict[str, Any]:
    config, shape = checkpoint.config, Shape.of(checkpoint.config)
    return {
        "checkpoint": str(checkpoint.folder),
        "graph": "Qwen_v20",  # For Llamas too: the LLaMA graphs ignore the RoPE base.
        "rotary_base": float(rope_settings(config)["rope_theta"]),
        "config": {
            "rms_norm_eps": config.get("rms_norm_eps", 1e-6),
            "num_attention_heads": shape.heads,
            "num_key_value_heads": shape.kv_heads,
            "num_hidden_layers": shape.layers,
            "hidden_size": shape.hidden,
            "size_per_head": shape.head_dim,
        },
    }


def convert(checkpoint: Checkpoint, folder: Path, job: Job) -> None:
    """The caller holds the folder's lock."""
    size = converted_size(Shape.of(checkpoint.config))
    with building(folder) as draft:
        spec, env = recipe(checkpoint) | {"converted": str(draft)}, runtime.environment()
        progress = Progress(msg("Converting for DashInfer, once"))
        try:
            run_task("backends.dashinfer.worker.convert", spec, env, job, progress)
        finally:
            # The converter does not notice a failed write.
            if shutil.disk_usage(draft).free < MB:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))
        if (draft / "model.ditensors").stat().st_size < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))
