"""A converted copy's tensors, as the constants of an OpenVINO graph."""

import mmap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino import opset13 as ops

from backends.gguf.recipe import BLOCKS
from backends.gguf.worker.plan import planned
from backends.openvino.worker.scratch import ScratchFile
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header

SCALE_BYTES = 2  # A quantised block begins with its scale, a float16.

Keep = Callable[[NDArray[Any]], NDArray[Any]]  # Puts an array where it is to stay.


class Constants:
    """Gives each tensor by its name in the file, in float32 as far as the graph can tell.

    OpenVINO recognises how a quantised one is unpacked, and keeps it packed in memory.
    The graph only borrows the arrays, so this object must last as long as the compiled model.
    """

    def __init__(self, checkpoint: Checkpoint, file: Path, precision: str) -> None:
        self._file, self._starts = file, read_header(file).starts
        self._plan = {tensor.name: tensor for tensor in planned(checkpoint, precision)}
        self._made: dict[str, ov.Node] = {}
        self._in_memory: list[NDArray[Any]] = []
        # A tensor grows a little with its wider scales, and these begin on a page of their own.
        most_bytes = sum(2 * (tensor.size + mmap.PAGESIZE) for tensor in self._plan.values())
        self.scratch = ScratchFile(file.parent, most_bytes)

    def __contains__(self, name: str) -> bool:
        return name in self._plan

    def __getitem__(self, name: str) -> ov.Node:
        if name not in self._made:  # The table of tokens may be the output layer too.
            self._made[name] = self._constant(name)
        return self._made[name]

    def _keep_in_memory(self, values: NDArray[Any]) -> NDArray[Any]:
        self._in_memory.append(np.ascontiguousarray(values))
        return self._in_memory[-1]

    def _constant(self, name: str) -> ov.Node:
        tensor = self._plan[name]
        rows = np.fromfile(self._file, np.uint8, tensor.size, offset=self._starts[name])
        rows = rows.reshape(tensor.shape[0], -1)
        if tensor.row_order is not None:
            rows = rows[tensor.row_order.argsort()]
        if tensor.kind == "F32":
            return ops.constant(rows.view(np.float32).reshape(tensor.shape))
        # Each call looks up its tokens in this table, so it stays in memory.
        keep = self._keep_in_memory if name == "token_embd.weight" else self.scratch.keep
        if tensor.kind == "F16":
            widened = ops.convert(_shared(keep(rows), ov.Type.f16, tensor.shape), "f32")
            widened.get_rt_info()["decompression_0"] = ""  # Or it would be widened once, for good.
            return widened
        blocks = rows.reshape(len(rows), -1, BLOCKS[tensor.kind][1])
        return ops.reshape(_unpacked(blocks, tensor.kind, keep), tensor.shape, False)


def _unpacked(blocks: NDArray[np.uint8], kind: str, keep: Keep) -> ov.Node:
    """A weight is its block's scale, times its own number less the middle of their range."""
    scales = blocks[..., :SCALE_BYTES].view(np.float16).astype(np.float32)
    numbers = blocks[..., SCALE_BYTES:]
    if kind == "Q8_0":  # The file's numbers have a sign, and OpenVINO is quicker without.
        number_type, middle, packed = ov.Type.u8, 128, numbers ^ 128
    else:  # A byte of the file holds weights n and n + 16, and OpenVINO wants neighbours.
        halves = np.concatenate([numbers & 15, numbers >> 4], axis=-1)
        number_type, middle, packed = ov.Type.u4, 8, halves[..., ::2] | halves[..., 1::2] << 4
    weights = _shared(keep(packed), number_type, (*blocks.shape[:2], BLOCKS[kind][0]))
    middles = ops.convert(ops.constant(middle, number_type), "f32")
    centred = ops.subtract(ops.convert(weights, "f32"), middles)
    return ops.multiply(centred, _shared(keep(scales), ov.Type.f32, scales.shape))


def _shared(values: NDArray[Any], number_type: ov.Type, shape: tuple[int, ...]) -> ov.Node:
    """Returns a constant that reads the array's own bytes as that type, with no copy."""
    tensor = ov.Tensor(values, ov.Shape(list(shape)), number_type)
    return ov.op.Constant(tensor, shared_memory=True)
