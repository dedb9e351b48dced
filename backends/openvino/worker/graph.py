"""A Llama, Qwen2 or Qwen3 as an OpenVINO graph, which reads tokens of many requests in one call.

OpenVINO knows these spellings of the norm and the rotation, and puts one kernel in place of each.
"""

from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as ops
from openvino.op import _PagedAttentionExtension

from backends.openvino.worker.constants import Constants
from weights.checkpoint import Shape

# Attention's inputs that say whose each token is, and where that request's earlier ones are kept.
LAYOUT = ("past_lens", "subsequence_begins", "block_indices", "block_indices_begins")


class Graph:
    def __init__(self, config: dict[str, Any], constants: Constants) -> None:
        self._shape, self._constants = Shape.of(config), constants
        self._epsilon = config.get("rms_norm_eps", 1e-6)
        self._inputs: list[ov.Node] = []
        self._layout = [self._input(name, [-1]) for name in LAYOUT]
        self._longest = self._input("max_context_len", [])
        angles = [-1, 1, 1, self._shape.head_dim]
        self._cos, self._sin = (self._input(name, angles, ov.Type.f32) for name in ("cos", "sin"))

    def model(self) -> ov.Model:
        """It gives the logits after those tokens whose places are in the input `wanted`."""
        tokens = ops.unsqueeze(self._input("tokens", [-1]), 1)
        hidden = ops.gather(self._constants["token_embd.weight"], tokens, 0)
        for number in range(self._shape.layers):
            layer = f"blk.{number}"
            attended = self._attention(hidden, layer)
            if number == self._shape.layers - 1:  # No more keys or values need the other tokens.
                wanted = self._input("wanted", [-1])
                hidden, attended = (ops.gather(rows, wanted, 0) for rows in (hidden, attended))
            hidden = ops.add(hidden, self._linear(attended, f"{layer}.attn_output"))
            hidden = ops.add(hidden, self._feed_forward(hidden, layer))
        hidden = self._norm(hidden, "output_norm")
        output = "output" if "output.weight" in self._constants else "token_embd"
        return ov.Model([self._linear(hidden, output)], self._inputs)

    def _input(self, name: str, shape: list[int], kind: ov.Type = ov.Type.i32) -> ov.Node:
        node = ops.parameter(shape, kind, name=name)
        node.output(0).set_names({name})
        self._inputs.append(node)
        return node

    def _linear(self, values: ov.Node, name: str) -> ov.Node:
        product = ops.matmul(values, self._constants[f"{name}.weight"], False, True)
        has_bias = f"{name}.bias" in self._constants
        return ops.add(product, self._constants[f"{name}.bias"]) if has_bias else product

    def _norm(self, values: ov.Node, name: str) -> ov.Node:
        mean_square = ops.reduce_mean(ops.power(values, np.float32(2)), [-1], True)
        root = ops.sqrt(ops.add(mean_square, np.float32(self._epsilon)))
        normed = ops.multiply(values, ops.divide(np.float32(1), root))
        return ops.multiply(normed, self._constants[f"{name}.weight"])

    def _feed_forward(self, hidden: ov.Node, layer: str) -> ov.Node:
        normed = self._norm(hidden, f"{layer}.ffn_norm")
        gate = ops.swish(self._linear(normed, f"{layer}.ffn_gate"))
        gated = ops.multiply(gate, self._linear(normed, f"{layer}.ffn_up"))
        return self._linear(gated, f"{layer}.ffn_down")

    def _rotated(self, normed: ov.Node, name: str, heads: int) -> ov.Node:
        """Returns the queries or the keys, turned by their tokens' positions."""
        size = self._shape.head_dim
        values = ops.reshape(self._linear(normed, name), [-1, heads, 1, size], False)
        if f"{name}_norm.weight" in self._constants:
            values = self._norm(values, f"{name}_norm")
        first = ops.slice(values, [0], [size // 2], [1], [3])
        second = ops.slice(values, [size // 2], [2**63 - 1], [1], [3])
        swapped = ops.concat([ops.multiply(second, np.float32(-1)), first], -1)
        turned = ops.add(ops.multiply(values, self._cos), ops.multiply(swapped, self._sin))
        return ops.reshape(turned, [-1, heads * size], False)

    def _attention(self, hidden: ov.Node, layer: str) -> ov.Node:
        shape, normed = self._shape, self._norm(hidden, f"{layer}.attn_norm")
        values = self._linear(normed, f"{layer}.attn_v")
        inputs = [
            self._rotated(normed, f"{layer}.attn_q", shape.heads),
            self._rotated(normed, f"{layer}.attn_k", shape.kv_heads),
            ops.reshape(values, [-1, shape.kv_heads * shape.head_dim], False),
            # OpenVINO decides the shape and the type of these two as it compiles.
            self._input(f"key_cache.{layer}", [-1] * 4, ov.Type.dynamic),
            self._input(f"value_cache.{layer}", [-1] * 4, ov.Type.dynamic),
            *self._layout,
            ops.constant(np.float32(shape.head_dim**-0.5)),
            *_switched_off("i32", "f32[]"),  # A sliding window, and ALiBi.
            self._longest,
            *_unused_features(),
        ]
        attention = _PagedAttentionExtension([node.output(0) for node in inputs])
        for part in "kv":
            attention.get_rt_info()[f"num_{part}_heads"] = shape.kv_heads
            attention.get_rt_info()[f"{part}_head_size"] = shape.head_dim
        return ops.reshape(attention.output(0), [-1, 1, shape.heads * shape.head_dim], False)


def _unused_features() -> list[ov.Node]:
    """The rest of attention's inputs, as OpenVINO's own `paged_attention_transformation` has them.

    They change from one version to the next.
    """
    return [
        *_switched_off("i32[]"),  # Summing scores.
        *_switched_off("i32[]", "i32[]", "f32[]"),  # Rotating the cache.
        *_switched_off("f32[]", "i32", "i32"),  # Sparse attention.
        *_switched_off("f32[][][][]"),  # Sinks.
        *_switched_off("i32", "i32[]", "i32[]", "i32[]"),  # Evicting tokens.
        *_switched_off("i32[]", "u8[]", "i32[]"),  # Types of tokens, and trees of guesses.
    ]


def _switched_off(*kinds: str) -> list[ov.Node]:
    """Returns a zero for each kind such as `i32`, and an empty array for each such as `i32[]`."""
    types = {"i32": np.int32, "f32": np.float32, "u8": np.uint8}
    return [ops.constant(np.zeros([0] * k.count("[]"), types[k.rstrip("[]")])) for k in kinds]
