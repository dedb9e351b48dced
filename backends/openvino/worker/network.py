"""The compiled model with its cache of keys and values. One call reads pieces of many requests."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from backends.openvino import memory
from backends.openvino.worker.constants import Constants
from backends.openvino.worker.graph import Graph
from backends.openvino.worker.pieces import Logits, Piece
from common.errors import UserError
from weights.architecture import rope_settings
from weights.checkpoint import Checkpoint, Shape


def properties(spec: dict[str, Any], config: dict[str, Any]) -> dict[str, object]:
    return {
        "INFERENCE_NUM_THREADS": spec["threads"],
        "ENABLE_HYPER_THREADING": True,  # Or it would use fewer threads than it is given.
        "ENABLE_CPU_PINNING": False,  # Two models would be pinned to the same first cores.
        # It would choose bfloat16 where the CPU has it, which loses keys with large biases.
        "INFERENCE_PRECISION_HINT": "f32",
        "KV_CACHE_PRECISION": memory.cache_type(config),
        # Where the CPU makes that fast, it rounds a quantised matrix's input to 8 bits too.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 32,
    }


class OpenVinoNetwork:
    def __init__(self, spec: dict[str, Any], blocks: int) -> None:
        checkpoint = Checkpoint(Path(spec["checkpoint"]))
        config, shape = checkpoint.config, Shape.of(checkpoint.config)
        steps = np.arange(0, shape.head_dim, 2) / shape.head_dim
        self._frequencies = np.tile(rope_settings(config)["rope_theta"] ** -steps, 2)
        self._constants = Constants(checkpoint, Path(spec["file"]), spec["precision"])
        model = Graph(config, self._constants).model()
        with self._constants.scratch.releasing():
            compiled = ov.Core().compile_model(model, "CPU", properties(spec, config))
            self._request = compiled.create_infer_request()
            ports = (port for port in compiled.inputs if "_cache." in port.any_name)
            self._caches = [self._cache_for(port, blocks) for port in ports]
            self.read([Piece([0] * 8, 0, [0], 1)])  # The first call rearranges all the weights.

    def _cache_for(self, port: ov.ConstOutput, blocks: int) -> NDArray[Any]:
        heads, tokens, size = (side.get_length() for side in list(port.partial_shape)[1:])
        assert tokens == memory.BLOCK
        tensor = ov.Tensor(port.element_type, [blocks, heads, tokens, size])
        self._request.set_tensor(port, tensor)
        cache: NDArray[Any] = tensor.data
        cache.fill(0)  # So the memory is taken now, while the budget has room for it.
        return cache

    def copy_block(self, source: int, target: int) -> None:
        for cache in self._caches:
            cache[target] = cache[source]

    def read(self, pieces: Sequence[Piece]) -> list[Logits]:
        ends = list(accumulate(len(piece.tokens) for piece in pieces))
        wanted: list[int] = []
        positions: list[int] = []
        for piece, end in zip(pieces, ends, strict=True):
            wanted += range(end - piece.wanted, end)
            positions += range(piece.start, piece.start + len(piece.tokens))
        numbers = {
            "tokens": [token for piece in pieces for token in piece.tokens],
            "wanted": wanted or [0],  # The output cannot be empty.
            "past_lens": [piece.start for piece in pieces],
            "subsequence_begins": [0, *ends],
            "block_indices": [block for piece in pieces for block in piece.blocks],
            "block_indices_begins": [0, *accumulate(len(piece.blocks) for piece in pieces)],
            "max_context_len": max(positions) + 1,
        }
        inputs: dict[str, Any] = {name: np.array(v, np.int32) for name, v in numbers.items()}
        angles = np.outer(positions, self._frequencies)[:, None, None]
        inputs["cos"], inputs["sin"] = (f(angles).astype(np.float32) for f in (np.cos, np.sin))
        logits = self._request.infer(inputs, share_inputs=True, share_outputs=True)[0][:, 0]
        if not len(logits):  # Where it has no kernel for a step, it raises nothing.
            raise UserError("OpenVINO has no way to run this model on this CPU.")
        return np.split(logits, list(accumulate(piece.wanted for piece in pieces)))[:-1]
