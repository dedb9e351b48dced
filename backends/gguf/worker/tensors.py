"""Reading a checkpoint's tensors a few rows at a time, and quantising them. It needs no torch."""

import ctypes
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType
from numpy.typing import NDArray

from backends.gguf.recipe import BLOCKS
from weights.checkpoint import Checkpoint

Floats = NDArray[np.float32]
Places = NDArray[np.intp]
STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int

    def rows(self, first: int, count: int) -> Floats:
        stored, row = np.dtype(STORED_AS[self.dtype]), math.prod(self.shape[1:])
        count, start = min(count, self.shape[0] - first), first * row * stored.itemsize
        raw = np.fromfile(self.file, stored, count * row, offset=self.offset + start)
        return self._as_floats(raw).reshape(count, *self.shape[1:])

    def rows_at(self, places: Places) -> Floats:
        mapped = np.memmap(self.file, STORED_AS[self.dtype], "r", self.offset, self.shape)
        return self._as_floats(mapped[places])

    def _as_floats(self, raw: NDArray[Any]) -> Floats:
        if self.dtype == "BF16":  # The upper half of a float32, which NumPy has no type for.
            raw = (raw.astype(np.uint32) << 16).view(np.float32)
        return raw.astype(np.float32, copy=False)


class UnknownTensor(Exception):
    """Its argument is the tensor's name."""


def tensors_in(checkpoint: Checkpoint) -> Iterator[Tensor]:
    for file in checkpoint.weight_files:
        with file.open("rb") as stream:
            listed = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            start = stream.tell()
        listed.pop("__metadata__", None)
        for name, about in listed.items():
            if about["dtype"] not in STORED_AS:
                raise UnknownTensor(name)
            offset = start + about["data_offsets"][0]
            yield Tensor(name, tuple(about["shape"]), about["dtype"], file, offset)


def encoded(rows: Floats, kind: str) -> NDArray[Any]:
    if not kind.endswith("_K"):
        return np.ascontiguousarray(gguf.quantize(rows, GGMLQuantizationType[kind]))
    rows, (weights, length) = np.ascontiguousarray(rows), BLOCKS[kind]
    out = np.empty(rows.size // weights * length, np.uint8)
    source, target = rows.ctypes.data, out.ctypes.data
    _quantiser()(GGMLQuantizationType[kind], source, target, 0, *rows.shape, None)
    return out


@cache
def _quantiser() -> Callable[..., int]:
    """The gguf package writes no K-quants. The wheel has this function, without promising it."""
    from xllamacpp import xllamacpp

    quantise = ctypes.CDLL(xllamacpp.__file__).ggml_quantize_chunk
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    quantise.argtypes = (ctypes.c_int, pointer, pointer, count, count, count, pointer)
    quantise.restype = ctypes.c_size_t
    return quantise
