"""Writes a checkpoint as a GGUF file, a few rows at a time, so that any size fits in memory."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from backends.gguf import recipe
from backends.gguf.worker.plan import planned
from backends.gguf.worker.tensors import Floats, UnknownTensor
from backends.gguf.worker.vocabulary import write_vocabulary
from backends.worker import channel
from weights.architecture import LinearAttention, rope_settings, text_settings
from weights.checkpoint import Checkpoint, Shape, generation_defaults
from weights.gguf.described import SAMPLING

ALIGNMENT = 32
LARGEST_INT32 = 2**31 - 1
FILE_TYPES = {"float32": "ALL_F32", "float16": "MOSTLY_F16", "bfloat16": "MOSTLY_BF16"}
FILE_TYPES |= {"q8_0": "MOSTLY_Q8_0", "q4_k_m": "MOSTLY_Q4_K_M", "q4_0": "MOSTLY_Q4_0"}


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
    writer.add_rope_freq_base(float(rope_settings(config)["rope_theta"]))
    writer.add_layer_norm_rms_eps(text_settings(config).get("rms_norm_eps", 1e-6))
    if linear := LinearAttention.of(config):
        _describe_qwen35(writer, config, linear)
    else:
        writer.add_rope_dimension_count(shape.head_dim)


def _describe_qwen35(
    writer: gguf.GGUFWriter, config: dict[str, Any], linear: LinearAttention
) -> None:
    rope = rope_settings(config)  # The defaults are those of transformers.
    rotated = Shape.of(config).head_dim * rope.get("partial_rotary_factor", 0.25)
    writer.add_rope_dimension_count(int(rotated))
    writer.add_rope_dimension_sections([*rope.get("mrope_section", (11, 11, 10)), 0])
    writer.add_full_attention_interval(recipe.attention_interval(config) or 0)
    writer.add_ssm_conv_kernel(linear.kernel)
    writer.add_ssm_state_size(linear.key_dim)
    writer.add_ssm_group_count(linear.key_heads)
    writer.add_ssm_time_step_rank(linear.value_heads)
    writer.add_ssm_inner_size(linear.value_width)


def _write_sampling(writer: gguf.GGUFWriter, defaults: dict[str, Any]) -> None:
    for ours, theirs in SAMPLING.items():
        if ours in defaults:
            add = writer.add_int32 if ours == "top_k" else writer.add_float32
            add(f"general.sampling.{theirs}", min(defaults[ours], LARGEST_INT32))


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
    writer.add_file_type(gguf.LlamaFileType[FILE_TYPES[spec["precision"]]])
    _write_sampling(writer, generation_defaults(checkpoint.folder))
    write_vocabulary(writer, checkpoint)
    if (divisors := _rope_divisors(checkpoint.config)) is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    for tensor in plan:
        kind = gguf.GGMLQuantizationType[tensor.kind]
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), tensor.size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    done, total = 0, sum(tensor.size for tensor in plan)
    with file.open("ab") as out, ThreadPoolExecutor(spec["threads"]) as pool:

        def pad() -> None:
            out.write(bytes(-out.tell() % ALIGNMENT))

        if divisors is not None:
            pad()
            out.write(divisors.tobytes())
        for tensor in plan:
            pad()
            for part in pool.map(tensor.part, tensor.firsts):
                out.write(part.data)
            parent.progress(done := done + tensor.size, total)
        pad()
    return None


if __name__ == "__main__":
    channel.run(convert)
