"""What the names of published GGUF files tell: their parts, and their precision."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

PART = re.compile(r"-(\d{5})-of-(\d{5})(?=\.gguf$)", re.IGNORECASE)
PRECISION = re.compile(
    r"(?<![a-z0-9])(?:[it]?q\d(?:_[0-9a-z]{1,3}\b|_[0-9a-z](?=_))+|(?:bf|fp?)(?:16|32))"
)
SPELLINGS = {"f16": "float16", "fp16": "float16", "f32": "float32", "fp32": "float32"}
SPELLINGS["bf16"] = "bfloat16"
# What lies beside the models: the part that sees, a quantiser's statistics, and draft heads.
NOT_MODELS = re.compile("mmproj|imatrix|eagle3|dflash|dspark", re.IGNORECASE)
# Later in a name, MTP marks a whole model that has that head too.
MTP_HEAD = re.compile(r"mtp[-_.]", re.IGNORECASE)


@dataclass(frozen=True)
class GgufFile:
    name: str  # Of its first part.
    size: int  # Of all its parts.
    program: str = ""  # The one that keeps it on this machine.
    label: str = ""

    @property
    def precision(self) -> str | None:
        return precision_in(self.label or self.name)


def parts_of(name: str) -> list[str]:
    """All of them, whichever is named."""
    if not (found := PART.search(name)):
        return [name]
    return [PART.sub(f"-{n:05}-of-{found[2]}", name) for n in range(1, max(int(found[2]), 1) + 1)]


def precision_in(name: str) -> str | None:
    found = PRECISION.findall(name.lower().rpartition("/")[2])
    return SPELLINGS.get(found[-1], found[-1]) if found else None


def _is_a_model(name: str) -> bool:
    path = PurePath(name)
    is_mtp_head = MTP_HEAD.match(path.name) or path.parent.name.lower() == "mtp"
    return path.suffix.lower() == ".gguf" and not (is_mtp_head or NOT_MODELS.search(path.name))


def models_among(sizes: Mapping[str, int]) -> list[GgufFile]:
    """The largest first. One that lacks a part is left out."""
    names = filter(_is_a_model, sizes)
    whole = (parts for n in names if (parts := parts_of(n))[0] == n and set(parts) <= sizes.keys())
    found = (GgufFile(parts[0], sum(sizes[part] for part in parts)) for parts in whole)
    return sorted(found, key=lambda file: (-file.size, file.name))
