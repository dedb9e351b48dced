"""Real models from the hub, and tiny random ones that convert and load in moments."""

import json
import re
import shutil
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from catalog.schema import Entry
from common.folders import building
from common.jobs import Job
from weights.hubs.sources import obtain

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


def smollm(size):
    source = {"huggingface": f"HuggingFaceTB/SmolLM2-{size}-Instruct"}
    return obtain(Entry(backend="dashinfer", source=source), Job()).folder


def described(folder, backend="dashinfer", context=256, **more):
    """On one thread, as an engine's threads spin, and would starve the other test process."""
    engine = {
        "context_length": context,
        "precision": "float32",
        "threads": 1,
        **more.pop("engine", {}),
    }
    return {"backend": backend, "source": {"path": str(folder)}, "engine": engine, **more}


def entry(folder, backend="dashinfer", **more):
    return Entry.model_validate(
        {"id": f"{Path(folder).name}-{backend}", **described(folder, backend, **more)}
    )


def write_catalog(folder, models, **top):
    file = folder / "models.yaml"
    file.write_text(
        json.dumps({"version": 1, **top, "models": models}, ensure_ascii=False), "utf-8"
    )
    return file


def edit_json(file, **changes):
    content = json.loads(file.read_bytes()) | changes
    file.unlink()
    file.write_text(json.dumps(content))


class Models:
    """They last between runs, so a test that changes one works on a copy."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def _kept(self, name, make):
        with FileLock(self.folder / f"{name}.lock"):
            if not (self.folder / name).exists():
                with building(self.folder / name) as draft:
                    make(draft)
        return self.folder / name

    @cached_property
    def small(self):
        return smollm("135M")

    @cached_property
    def medium(self):
        return smollm("360M")

    def _random(self, name, *described, **config):
        return self._kept(name, lambda draft: self._write_random(draft, name, *described, **config))

    def _write_random(self, folder, name, kind, shard_size="1GB", **config):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        torch.manual_seed(len(name))
        sizes = {"num_hidden_layers": 2, "hidden_size": 128, "intermediate_size": 256}
        sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": 49152}
        sizes |= {"max_position_embeddings": 4096, "bos_token_id": 1, "eos_token_id": 2}
        config = AutoConfig.for_model(kind, initializer_range=0.1, **sizes | config)
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        model.save_pretrained(folder, max_shard_size=shard_size)
        for file in TOKENIZER_FILES:
            shutil.copyfile(self.small / file, folder / file)

    @cached_property
    def tiny(self):
        """Saved by transformers 5, so its RoPE base is inside `rope_parameters`."""
        return self._random("tiny", "qwen2", rope_theta=1e6, tie_word_embeddings=True)

    @cached_property
    def sharded(self):
        """A Llama with as many key heads as query heads, and its own output layer."""
        return self._random("sharded", "llama", "13MB", num_key_value_heads=2, rope_theta=5e4)

    @cached_property
    def qwen3(self):
        """Named to mislead: only the config may decide its engine."""
        return self._random("Qwen2.5-Instruct", "qwen3", head_dim=32)

    @cached_property
    def wide_keys(self):
        """A token's keys are as long as in a real Qwen3."""
        heads = {"num_attention_heads": 8, "num_key_value_heads": 8, "head_dim": 128}
        return self._random("wide-keys", "qwen3", **heads)

    @cached_property
    def llama3(self):
        """It stretches its RoPE as Llama 3 does, and its rows are wide enough for K-quants."""
        rope = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 8.0, "low_freq_factor": 1.0}
        rope |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 64}
        sizes = {"hidden_size": 256, "head_dim": 64, "tie_word_embeddings": True}
        return self._random("llama3", "llama", rope_parameters=rope, **sizes)

    @cached_property
    def qwen3_5(self):
        """As Qwen publishes it: with a part that sees, and linear attention in most layers."""
        return self._kept("qwen3_5", self._write_qwen3_5)

    def _write_qwen3_5(self, folder):
        import torch
        from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

        torch.manual_seed(0)
        text = {
            "num_hidden_layers": 4,
            "hidden_size": 64,
            "intermediate_size": 128,
            "head_dim": 256,
        }
        text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": 49152}
        text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2, "initializer_range": 0.1}
        vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
        config = Qwen3_5Config(text_config=text, vision_config=vision | {"out_hidden_size": 64})
        Qwen3_5ForConditionalGeneration(config).bfloat16().save_pretrained(folder)
        for file in TOKENIZER_FILES:
            shutil.copyfile(self.small / file, folder / file)

    @cached_property
    def large_biases(self):
        """Two layers of SmolLM2-135M as a Qwen2, with the huge q and k biases of real Qwens."""
        return self._kept("large-biases", self._write_large_biases)

    def _write_large_biases(self, folder):
        import torch
        from safetensors.torch import load_file, save_file

        weights = load_file(self.small / "model.safetensors")
        weights = {n: w for n, w in weights.items() if not re.search(r"layers\.(?![01]\.)", n)}
        random = torch.Generator().manual_seed(0)
        for name in [
            n for n in weights if n.endswith(("q_proj.weight", "k_proj.weight", "v_proj.weight"))
        ]:
            large = name.startswith("model.layers.0.") and "v_proj" not in name
            bias = torch.randn(len(weights[name]), generator=random) * (12 if large else 0)
            weights[name.replace(".weight", ".bias")] = bias.bfloat16()
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
        for file in (*TOKENIZER_FILES, "config.json"):
            shutil.copyfile(self.small / file, folder / file)
        qwen2 = {"model_type": "qwen2", "architectures": ["Qwen2ForCausalLM"]}
        edit_json(folder / "config.json", num_hidden_layers=2, **qwen2)

    @cached_property
    def huge_biases(self):
        """The same, with key biases as large as Qwen2.5-7B's: norms of 605 and 921."""
        return self._kept("huge-biases", self._write_huge_biases)

    def _write_huge_biases(self, folder):
        """Puts them on the channels that RoPE turns slowest, so that words still steer attention.

        That is the harder case. Spread over all channels, they drown what rounding does to keys.
        """
        import torch
        from safetensors.torch import load_file, save_file

        shutil.copytree(self.large_biases, folder, dirs_exist_ok=True)
        weights = load_file(self.large_biases / "model.safetensors")
        random = torch.Generator().manual_seed(0)

        def drawn(name):
            channels = torch.arange(len(weights[name]))
            return torch.randn(len(channels), generator=random) * (channels % 32 >= 26)

        for layer, norm in enumerate((605, 921)):
            query, key = (f"model.layers.{layer}.self_attn.{role}_proj.bias" for role in "qk")
            weights[query] = (12 * drawn(query)).bfloat16()
            weights[key] = (norm * torch.nn.functional.normalize(drawn(key), dim=0)).bfloat16()
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
