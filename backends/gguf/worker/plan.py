"""What each of a checkpoint's tensors becomes in a GGUF file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from backends.gguf import recipe
from backends.gguf.worker.tensors import (
    Floats,
    Places,
    Tensor,
    UnknownTensor,
    encoded,
    tensors_in,
)
from weights.architecture import LinearAttention
from weights.checkpoint import Checkpoint, Shape

WEIGHTS_AT_ONCE = 2**20
NOT_FOR_TEXT = ("model.visual.", "mtp.")  # The part that sees, and a head that guesses ahead.


@dataclass(frozen=True, eq=False)
class Planned:
    name: str
    kind: str
    tensor: Tensor
    # Where the file has another order: the checkpoint's row or column for each of the file's.
    row_order: Places | None = None
    column_order: Places | None = None
    change: Callable[[Floats], Floats] | None = None  # Only for a tensor that stays in F32.

    @property
    def shape(self) -> tuple[int, ...]:
        """Its shape in the file, where a convolution has no middle side of length 1."""
        sides = self.tensor.shape
        return (sides[0], sides[2]) if len(sides) == 3 else sides

    @property
    def size(self) -> int:
        weights, length = recipe.BLOCKS[self.kind]
        return math.prod(self.shape) // weights * length

    @property
    def rows_at_once(self) -> int:
        return max(1, WEIGHTS_AT_ONCE // math.prod(self.shape[1:]))

    @property
    def firsts(self) -> range:
        """The first row of each part."""
        return range(0, self.shape[0], self.rows_at_once)

    def part(self, first: int) -> NDArray[Any]:
        if self.row_order is None:
            rows = self.tensor.rows(first, self.rows_at_once)
        else:
            rows = self.tensor.rows_at(self.row_order[first : first + self.rows_at_once])
        if self.column_order is not None:
            rows = rows.take(self.column_order, axis=1)
        return encoded(self.change(rows) if self.change else rows, self.kind)

    def read_back(self, file: Path, start: int, first: int) -> Floats:
        """Returns a part with the rounding that it has in the file, in the checkpoint's order."""
        if self.kind == "F32":
            return self.tensor.rows(first, self.rows_at_once)
        count = self.shape[0]
        places = np.arange(count) if self.row_order is None else self.row_order.argsort()
        mapped = np.memmap(file, np.uint8, "r", start, (count, self.size // count))
        data = mapped[places[first : first + self.rows_at_once]]
        rows: Floats = gguf.dequantize(data, gguf.GGMLQuantizationType[self.kind])
        return rows if self.column_order is None else rows[:, self.column_order.argsort()]


def planned(checkpoint: Checkpoint, precision: str) -> Iterator[Planned]:
    """Yields a plan for each tensor that is needed, which it names as a text-only model does."""
    architecture = recipe.ARCHITECTURES[checkpoint.config["model_type"]]
    shape, tied = Shape.of(checkpoint.config), recipe.is_tied(checkpoint.config)
    linear = LinearAttention.of(checkpoint.config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], shape.layers)
    for stored in tensors_in(checkpoint):
        tensor = replace(stored, name=stored.name.replace("model.language_model.", "model."))
        is_unused = tensor.name.startswith(NOT_FOR_TEXT) or tensor.name.endswith("inv_freq")
        if is_unused or (tied and tensor.name == "lm_head.weight"):
            continue
        known_as = tensor.name.replace(".dt_bias", ".dt_proj.bias")
        if not (name := names.get_name(known_as, try_suffixes=(".weight", ".bias"))):
            raise UnknownTensor(stored.name)
        # As in blk.3.attn_q.weight.
        *block, role = name.removesuffix(".weight").removesuffix(".bias").split(".")
        layer = int(block[-1]) if block else 0
        role = "output" if tied and role == "token_embd" else role
        kind = "F32"
        if len(tensor.shape) == 2:
            kind = recipe.matrix_type(precision, role, layer, shape.layers, tensor.shape[1])
        plan = Planned(name, kind, tensor)
        if architecture == "llama" and role in ("attn_q", "attn_k"):
            plan = _as_llama_rotates(plan, shape.head_dim)
        elif architecture == "qwen35" and linear:
            plan = _as_qwen35_computes(plan, role, linear)
        yield plan


def _as_llama_rotates(plan: Planned, head_dim: int) -> Planned:
    """transformers rotates a head's two halves together, and llama.cpp's Llama neighbours."""
    halves = np.arange(plan.shape[0]).reshape(-1, 2, head_dim // 2)
    return replace(plan, row_order=halves.swapaxes(1, 2).ravel())


def _as_qwen35_computes(plan: Planned, role: str, linear: LinearAttention) -> Planned:
    """Applies what llama.cpp expects to be done already, and orders the value heads its way.

    A checkpoint keeps the value heads of one key head together. llama.cpp wants the first of
    each key head, then the second of each.
    """
    heads = np.arange(linear.value_heads).reshape(linear.key_heads, -1).T.ravel()
    values = np.arange(linear.value_width).reshape(linear.value_heads, -1)[heads].ravel()
    first_value = linear.width - linear.value_width  # Queries and keys come before.
    match role:
        case "attn_qkv" | "ssm_conv1d":
            return replace(plan, row_order=np.r_[:first_value, first_value + values])
        case "attn_gate":
            return replace(plan, row_order=values)
        case "ssm_out":
            return replace(plan, column_order=values)
        case "ssm_alpha" | "ssm_beta" | "ssm_dt":
            return replace(plan, row_order=heads)
        case "ssm_a":  # The checkpoint has the logarithm of the rate of decay.
            return replace(plan, row_order=heads, change=lambda logarithm: -np.exp(logarithm))
        case _ if role.endswith("norm") and role != "ssm_norm":  # It has the difference from 1.
            return replace(plan, change=lambda difference: difference + 1)
    return plan
