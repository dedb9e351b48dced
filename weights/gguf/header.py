"""A GGUF file's header. The gguf package's reader takes many seconds over a large vocabulary."""

import math
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.errors import UserError
from weights.checkpoint import damaged

MAGIC, VERSIONS = b"GGUF", (2, 3)
OLDER_MAGICS = (b"lmgg", b"fmgg", b"tjgg")
STRING, ARRAY = 8, 9
SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))


@dataclass(frozen=True)
class Header:
    values: dict[str, Any]
    parameters: int
    starts: dict[str, int]  # Where each tensor's data begins in the file.


class _Reader:
    def __init__(self, content: mmap.mmap) -> None:
        self._content, self.place = content, len(MAGIC)

    def numbers(self, layout: str) -> tuple[Any, ...]:
        found = struct.unpack_from(f"<{layout}", self._content, self.place)
        self.place += struct.calcsize(f"<{layout}")
        return found

    def text(self) -> str:
        (length,) = self.numbers("Q")
        return str(self.numbers(f"{length}s")[0].decode(errors="replace"))

    def value(self, kind: int) -> Any:
        if kind == STRING:
            return self.text()
        if kind != ARRAY:
            return self.numbers(SCALARS[kind])[0]
        kind, count = self.numbers("IQ")
        if kind == STRING:
            return [self.text() for _ in range(count)]
        return list(self.numbers(f"{count}{SCALARS[kind]}"))


def read_header(file: Path) -> Header:
    """It raises for a file that is foreign, too new or cut short."""
    with file.open("rb") as stream:
        _require_gguf(file, stream.read(8))
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            try:
                header, length = _read(_Reader(content))
            except (struct.error, LookupError, TypeError, ArithmeticError):
                raise damaged(file) from None
            if length > len(content):
                raise damaged(file)
            return header


def _require_gguf(file: Path, opening: bytes) -> None:
    if len(opening) < 8:
        raise damaged(file)
    version = int.from_bytes(opening[4:], "little")
    if opening[:4] in OLDER_MAGICS or (opening[:4] == MAGIC and version < VERSIONS[0]):
        raise UserError(
            "{file} is in a format that llama.cpp no longer reads. Get a current GGUF file.",
            file=file,
        )
    if opening[:4] != MAGIC:
        raise UserError(
            "{file} is not a GGUF model. It may be a web page or a Git LFS pointer that was saved "
            "in its place. Download the model again, or name a model's folder.",
            file=file,
        )
    if version not in VERSIONS:
        raise UserError(
            "{file} is GGUF version {version}, which is too new for this Abreast. "
            "Update Abreast, or use an older file.",
            file=file,
            version=version,
        )


def _read(reader: _Reader) -> tuple[Header, int]:
    """With the length that the file should have."""
    from gguf.constants import GGML_QUANT_SIZES  # Late, as most starts read no GGUF file.

    _, tensors, pairs = reader.numbers("IQQ")
    values = {reader.text(): reader.value(*reader.numbers("I")) for _ in range(pairs)}
    parameters, end, offsets = 0, 0, {}
    for _ in range(tensors):
        name = reader.text()
        *sides, kind, offsets[name] = reader.numbers(f"{reader.numbers('I')[0]}QIQ")
        block, block_bytes = GGML_QUANT_SIZES.get(kind, (1, 0))  # The engine may know newer kinds.
        parameters += math.prod(sides)
        end = max(end, offsets[name] + math.prod(sides) // block * block_bytes)
    padding = -reader.place % values.get("general.alignment", 32) if tensors else 0
    data = reader.place + padding
    return Header(values, parameters, {name: data + at for name, at in offsets.items()}), data + end
