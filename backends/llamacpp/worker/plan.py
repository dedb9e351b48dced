"""What each of a checkpoint's tensors becomes in a GGUF file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from backends.llamacpp import recipe
from backends.llamacpp.worker.tensors import Floats, Tensor, UnknownTensor, encoded, tensors_in
from weights.checkpoint import Checkpoint, Shape

WEIGHTS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Planned:
    name: str
    kind: str
    tensor: Tensor
    head_dim: int  # Of a tensor whose heads are to be reordered. Otherwise 0.

    @property
    def size(self) -> int:
        weights, length = recipe.BLOCKS[self.kind]
        return math.prod(self.tensor.shape) // weights * length

    @property
    def rows_at_once(self) -> int:
        unit = self.head_dim or 1
        return max(1, WEIGHTS_AT_ONCE // math.prod(self.tensor.shape[1:]) // unit) * unit

    @property
    def firsts(self) -> range:
        """The first row of each part."""
        return range(0, self.tensor.shape[0], self.rows_at_once)

    def part(self, first: int) -> NDArray[Any]:
        rows = self.tensor.rows(first, self.rows_at_once)
        return encoded(self._regrouped(rows, 2, self.head_dim // 2), self.kind)

    def read_back(self, file: Path, start: int, first: int) -> Floats:
        """A part as the GGUF file has it, in the checkpoint's order."""
        count = min(self.rows_at_once, self.tensor.shape[0] - first)
        length = self.size // self.tensor.shape[0]
        data = np.fromfile(file, np.uint8, count * length, offset=start + first * length)
        rows = gguf.dequantize(data.reshape(count, -1), gguf.GGMLQuantizationType[self.kind])
        return self._regrouped(rows, self.head_dim // 2, 2)

    def _regrouped(self, rows: Floats, groups: int, each: int) -> Floats:
        """transformers rotates a head's two halves together, and llama.cpp's Llama neighbours."""
        if not self.head_dim:
            return rows
        return rows.reshape(-1, groups, each, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def planned(checkpoint: Checkpoint, precision: str) -> Iterator[Planned]:
    architecture = recipe.ARCHITECTURES[checkpoint.config["model_type"]]
    shape, tied = Shape.of(checkpoint.config), recipe.is_tied(checkpoint.config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], shape.layers)
    for tensor in tensors_in(checkpoint):
        if tensor.name.endswith("inv_freq") or (tied and tensor.name == "lm_head.weight"):
            continue
        if not (name := names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))):
            raise UnknownTensor(tensor.name)
        *block, role, _ = name.split(".")  # As in blk.3.attn_q.weight.
        layer = int(block[-1]) if block else 0
        role = "output" if tied and role == "token_embd" else role
        kind = "F32"
        if len(tensor.shape) == 2:
            kind = recipe.matrix_type(precision, role, layer, shape.layers, tensor.shape[1])
        reordered = architecture == "llama" and role in ("attn_q", "attn_k")
        yield Planned(name, kind, tensor, shape.head_dim if reordered else 0)
