"""The two checkpoints that engines are compared on, and their copies for llama.cpp."""

import shutil
from pathlib import Path

from backends.dashinfer.support import rope_settings
from catalog.schema import Entry
from common.folders import building, cache_folder
from common.jobs import Job
from weights.checkpoint import Checkpoint, Shape
from weights.hubs.sources import obtain


def smollm() -> Path:
    source = {"huggingface": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    return obtain(Entry.model_validate({"backend": "dashinfer", "source": source}), Job()).folder


def qwen_shaped() -> Path:
    """Qwen2.5-0.5B's sizes, with random weights and SmolLM2's tokenizer."""
    folder = cache_folder("benchmarks") / "qwen-shaped"
    if not folder.exists():
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        torch.manual_seed(0)
        config = AutoConfig.for_model(
            "qwen2",
            hidden_size=896,
            num_hidden_layers=24,
            num_attention_heads=14,
            num_key_value_heads=2,
            intermediate_size=4864,
            vocab_size=151936,
            rope_theta=1e6,
            tie_word_embeddings=True,
        )
        with building(folder) as draft:
            AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(draft)
            for name in ("tokenizer.json", "tokenizer_config.json"):
                shutil.copyfile(smollm() / name, draft / name)
    return folder


def write_gguf(checkpoint: Checkpoint, file: Path, bfloat16: bool) -> None:
    """As a Qwen2, which shares transformers' weight layout. No vocabulary: ids go in and out."""
    import gguf
    import torch
    from safetensors.torch import load_file

    shape, writer = Shape.of(checkpoint.config), gguf.GGUFWriter(file, "qwen2")
    writer.add_block_count(shape.layers)
    writer.add_context_length(shape.max_positions)
    writer.add_embedding_length(shape.hidden)
    writer.add_feed_forward_length(shape.intermediate)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_layer_norm_rms_eps(checkpoint.config["rms_norm_eps"])
    writer.add_rope_freq_base(float(rope_settings(checkpoint.config)["rope_theta"]))
    writer.add_vocab_size(shape.vocabulary)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN2, shape.layers)
    for name, tensor in load_file(checkpoint.weight_files[0]).items():
        theirs = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if tensor.ndim == 1:
            writer.add_tensor(theirs, tensor.float().numpy())
        elif bfloat16:
            raw = tensor.bfloat16().view(torch.uint8).numpy()
            writer.add_tensor(theirs, raw, raw_dtype=gguf.GGMLQuantizationType.BF16)
        else:
            writer.add_tensor(theirs, tensor.half().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


MODELS = {"135m": smollm, "0.5b": qwen_shaped}
