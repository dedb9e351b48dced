"""Writes a checkpoint as a GGUF file, a few rows at a time, so that any size fits in memory."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from backends.llamacpp import recipe
from backends.llamacpp.worker.plan import planned
from backends.llamacpp.worker.tensors import Floats, UnknownTensor
from backends.llamacpp.worker.vocabulary import write_vocabulary
from backends.worker import channel
from weights.architecture import rope_settings
from weights.checkpoint import Checkpoint, Shape

ALIGNMENT = 32


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    shape = Shape.of(config)
    writer.add_block_count(shape.layers)
    writer.add_context_length(shape.max_positions or 2**20)
    writer.add_embedding_length(shape.hidden)
    writer.add_feed_forward_length(shape.intermediate)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_key_length(shape.head_dim)
    writer.add_value_length(shape.head_dim)
    writer.add_rope_dimension_count(shape.head_dim)
    writer.add_rope_freq_base(float(rope_settings(config)["rope_theta"]))
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))


def _rope_divisors(config: dict[str, Any]) -> Floats | None:
    """Llama 3 slows its slowest rotations by a factor, and eases into that."""
    rope, size = rope_settings(config), Shape.of(config).head_dim
    if rope["rope_type"] != "llama3":
        return None
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def convert(spec: dict[str, Any], parent: channel.Channel) -> str | None:
    """Returns the name of a tensor that stands in the way, if one does."""
    checkpoint, file = Checkpoint(Path(spec["checkpoint"])), Path(spec["file"])
    architecture = recipe.ARCHITECTURES[checkpoint.config["model_type"]]
    try:
        plan = list(planned(checkpoint, spec["precision"]))
    except UnknownTensor as unknown:
        return str(unknown)
    writer = gguf.GGUFWriter(file, architecture)
    _describe(writer, checkpoint.config)
    write_vocabulary(writer, checkpoint, spec["ends"])
    if (divisors := _rope_divisors(checkpoint.config)) is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    for one in plan:
        kind = gguf.GGMLQuantizationType[one.kind]
        writer.add_tensor_info(one.name, one.tensor.shape, np.dtype(np.float32), one.size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    done, total = 0, sum(one.size for one in plan)
    with file.open("ab") as out, ThreadPoolExecutor(spec["threads"]) as pool:

        def pad() -> None:
            out.write(bytes(-out.tell() % ALIGNMENT))

        if divisors is not None:
            pad()
            out.write(divisors.tobytes())
        for one in plan:
            pad()
            for part in pool.map(one.part, one.firsts):
                out.write(part.data)
            parent.progress(done := done + one.size, total)
        pad()
    return None


if __name__ == "__main__":
    channel.run(convert)
