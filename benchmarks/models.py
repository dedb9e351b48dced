"""The checkpoints that benchmarks use. Those with Qwen's sizes have random weights."""

import json
import shutil
from functools import partial
from pathlib import Path

from catalog.schema import Entry
from common.folders import building, cache_folder
from common.jobs import Job
from weights.checkpoint import WEIGHTS_INDEX
from weights.hubs.sources import obtain

SIZES = ("hidden_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
SIZES += ("intermediate_size", "vocab_size", "tie_word_embeddings")
QWENS = {
    "0.5b": (896, 24, 14, 2, 4864, 151936, True),
    "7b": (3584, 28, 28, 4, 18944, 152064, False),
}


def smollm(size: str = "135M") -> Path:
    source = {"huggingface": f"HuggingFaceTB/SmolLM2-{size}-Instruct"}
    return obtain(Entry.model_validate({"backend": "dashinfer", "source": source}), Job()).folder


def qwen_shaped(size: str) -> Path:
    """With SmolLM2's tokenizer. Each tensor has a file of its own, so that memory need hold one."""
    folder = cache_folder("benchmarks") / f"qwen-{size}"
    if not folder.exists():
        import torch
        from safetensors.torch import save_file
        from transformers import AutoConfig, AutoModelForCausalLM

        torch.manual_seed(0)
        sizes = dict(zip(SIZES, QWENS[size], strict=True))
        config = AutoConfig.for_model(
            "qwen2", **sizes, rope_theta=1e6, eos_token_id=2, dtype="bfloat16"
        )
        with torch.device("meta"):
            empty = dict(AutoModelForCausalLM.from_config(config).named_parameters())
        files = {name: f"{name}.safetensors" for name in empty}
        with building(folder) as draft:
            for name, weight in empty.items():
                drawn = torch.empty(weight.shape).normal_(float("norm" in name), 0.02)
                save_file({name: drawn.bfloat16()}, draft / files[name], {"format": "pt"})
            (draft / WEIGHTS_INDEX).write_text(json.dumps({"metadata": {}, "weight_map": files}))
            config.save_pretrained(draft)
            for name in ("tokenizer.json", "tokenizer_config.json"):
                shutil.copyfile(smollm() / name, draft / name)
    return folder


MODELS = {"135m": smollm, "360m": partial(smollm, "360M"), "1.7b": partial(smollm, "1.7B")}
MODELS |= {size: partial(qwen_shaped, size) for size in QWENS}
