"""Writes a checkpoint in DashInfer's format, holding one tensor at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from dashinfer import allspark
from safetensors import safe_open

from backends.worker import channel
from common.errors import UserError
from weights.checkpoint import Checkpoint, Shape

EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"


class LazyWeights:
    """As much of a state dict as the converter uses."""

    def __init__(self, checkpoint: Checkpoint, parent: channel.Channel) -> None:
        self._folder, self._parent, self._read = checkpoint.folder, parent, 0
        self._files: dict[str, Path] = {}
        for file in checkpoint.weight_files:
            with safe_open(file, framework="pt") as tensors:
                self._files |= dict.fromkeys(tensors.keys(), file)
        shape = Shape.of(checkpoint.config)
        widths = {"q": shape.heads, "k": shape.kv_heads, "v": shape.kv_heads}
        # With zero biases, a Llama is a Qwen2.
        self._zeros = {
            name: heads * shape.head_dim
            for layer in range(shape.layers)
            for part, heads in widths.items()
            if (name := f"model.layers.{layer}.self_attn.{part}_proj.bias") not in self._files
        }
        self._names = {*self._files, *self._zeros, HEAD}
        self._names -= {name for name in self._names if name.endswith("rotary_emb.inv_freq")}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, name: str) -> torch.Tensor:
        self._read += 1
        self._parent.progress(self._read, len(self._names))
        if name in self._zeros:
            return torch.zeros(self._zeros[name])
        if name == HEAD and name not in self._files:  # Tied to the embedding.
            name = EMBEDDING
        if name not in self._files:
            raise UserError(
                "The weights in {folder} lack {tensor}. Get a fresh copy of the model.",
                folder=self._folder,
                tensor=name,
            )
        # Opened anew each time, or the mapped pages would add up to the whole file.
        with safe_open(self._files[name], framework="pt") as tensors:
            tensor: torch.Tensor = tensors.get_tensor(name)
            return tensor.to(torch.float32, copy=True)

    def __setitem__(self, name: str, emptied: torch.Tensor) -> None:
        """The converter empties what it has written. Nothing is held here."""


def convert(spec: dict[str, Any], parent: channel.Channel) -> None:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    allspark.Engine().serialize_model_from_torch(
        model_name="model",
        model_type=spec["graph"],
        torch_model=LazyWeights(checkpoint, parent),
        model_config=spec["config"],
        save_dir=spec["converted"],
        multinode_mode=False,
        data_type="float32",
        rotary_base=spec["rotary_base"],
    )


if __name__ == "__main__":
    channel.run(convert)
