"""A catalogue's families of models, such as Qwen2.5, and which of a family's sizes can run."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from backends.preview import Preview
from catalog.schema import Entry
from common.i18n import Message, msg
from compare.previews import LISTED_FRESH_S, READINESS_NAMES, Previews, Readiness
from weights.gguf.names import PART, PRECISION

# All up to the first size that stands as a word of its own, as in Qwen2.5-7B or qwen2.5:7b.
_NAME = re.compile(r"(?i)(?P<stem>.*?[^\W_])[-_: ]+(?P<count>\d+(\.\d+)?)(?P<unit>[bm])(?![^\W_])")
# Some names spell a decimal point with underscores, as in qwen2-1_5b and Qwen2___5-7B.
_DECIMAL_POINT = re.compile(r"(?i)(?<=\d)___(?=\d)|(?<=-\d)_(?=\d[bm])|(?<=[a-z]\d)_(?=\d-)")
_REMARK = re.compile(r"[,(，（].*")  # As in the label "Qwen2.5 7B (office server)".
_WORD = re.compile(r"[^\W_]+")
_FOR_CHAT = frozenset({"instruct", "chat", "it"})
# These words tell how the weights are stored, or how many of them work on each token.
_NO_EDITION = re.compile(r"gguf|awq|gptq|mlx|ud|(int|fp)\d+|\d+bit|a\d+b")
_PARAMETERS = {"m": 1e6, "b": 1e9}


@dataclass(frozen=True)
class ModelName:
    """What a name such as Qwen2.5-Coder-7B-Instruct tells."""

    stem: str  # All before the size.
    size: str  # Such as 7B.
    parameters: float
    edition: tuple[str, ...]  # The words after the size that make it another family, such as base.
    says_chat: bool  # Whether a word such as Instruct follows the size.

    @property
    def family_key(self) -> tuple[str, ...]:
        """It is equal for the sizes of one family, however their names are spelt."""
        return re.sub(r"[-_ ]", "", self.stem.lower()), *self.edition

    @property
    def family(self) -> str:
        return " ".join([self.stem, *map(str.capitalize, self.edition)])


def parse_name(name: str) -> ModelName | None:
    """Returns what a model's name tells, or None if it has no size."""
    name = _DECIMAL_POINT.sub(".", _REMARK.sub("", PART.sub("", name)))
    if not (found := _NAME.match(name)):
        return None
    words = _WORD.findall(PRECISION.sub("", name[found.end() :].lower()))
    edition = (word for word in words if word not in _FOR_CHAT and not _NO_EDITION.fullmatch(word))
    count, unit = found["count"], found["unit"]
    return ModelName(
        stem=found["stem"],
        size=count + unit.upper(),
        parameters=float(count) * _PARAMETERS[unit.lower()],
        edition=tuple(edition),
        says_chat=not _FOR_CHAT.isdisjoint(words),
    )


def name_of(entry: Entry) -> ModelName | None:
    """Reads the name of what the entry runs, else its label or id. A fine-tune has no family."""
    if entry.adapter or entry.learned is not None:
        return None
    # A server's source is only a tokenizer, which may be that of another size.
    weights = [entry.remote_model] if entry.url else [entry.gguf, *entry.source.values()]
    return first_name_among(*filter(None, weights), entry.label, entry.id)


def first_name_among(*names: str) -> ModelName | None:
    """Reads the first of these names, hub ids or paths that has a size."""
    last_parts = (re.split(r"[/\\]", name.rstrip("/\\"))[-1] for name in names)
    return next(filter(None, map(parse_name, last_parts)), None)


@dataclass(frozen=True)
class Family:
    name: str
    sizes: dict[str, list[Entry]]  # The entries of each size, the smallest size first.


def families_of(entries: Iterable[Entry]) -> list[Family]:
    """Returns the families that have two sizes or more, in the order of their first entries."""
    named = [(name, entry) for entry in entries if (name := name_of(entry))]
    with_chat_models = {
        name.family_key for name, entry in named if name.says_chat and _is_from_a_hub(entry)
    }
    members: dict[tuple[str, ...], list[tuple[ModelName, Entry]]] = {}
    for name, entry in named:
        # On a hub, Qwen2.5-7B is the base model of Qwen2.5-7B-Instruct. Qwen3-8B has no such twin.
        may_be_base = _is_from_a_hub(entry) and not name.says_chat
        if may_be_base and name.family_key in with_chat_models:
            name = replace(name, edition=(*name.edition, "base"))
        members.setdefault(name.family_key, []).append((name, entry))
    families = map(_family, members.values())
    return [family for family in families if len(family.sizes) > 1]


def _is_from_a_hub(entry: Entry) -> bool:
    return bool(entry.source) and "path" not in entry.source and not entry.url


def _family(members: Sequence[tuple[ModelName, Entry]]) -> Family:
    sizes: dict[str, list[Entry]] = {}
    for name, entry in sorted(members, key=lambda member: member[0].parameters):
        sizes.setdefault(name.size, []).append(entry)
    return Family(members[0][0].family, sizes)


@dataclass
class Sizes:
    """The sizes of a family to compare, and those that are left out."""

    picked: dict[str, str] = field(default_factory=dict)  # The models' ids, by size.
    left_out: dict[str, Message] = field(default_factory=dict)  # The reasons, by size.
    download: int = 0  # In bytes, for all that are picked.
    is_final: bool = True  # False while some preview is missing. Such a size counts as fitting.


def sizes_that_fit(family: Family, previews: Previews, most: int, at_once: bool = False) -> Sizes:
    """Picks one entry of each size that can run, from the smallest up, and `most` at most.

    All must fit on the disk together, and in memory too if they are loaded `at_once`.
    """
    # This is asked first, as previews arrive from other threads while the sizes are picked.
    all_entries = chain.from_iterable(family.sizes.values())
    sizes = Sizes(is_final=all(previews.get(entry, LISTED_FRESH_S) for entry in all_entries))
    taken: list[Preview] = []
    for size, entries in family.sizes.items():
        entry = min(entries, key=previews.readiness)
        readiness = previews.readiness(entry)
        preview = previews.get(entry, LISTED_FRESH_S)
        with_this = [*taken, preview] if preview else taken
        if readiness in (Readiness.TOO_LARGE, Readiness.UNREACHABLE):
            sizes.left_out[size] = READINESS_NAMES[readiness]
        elif len(sizes.picked) == most:
            sizes.left_out[size] = msg("{count} at most", count=most)
        elif taken and not _fit_together(with_this, at_once):
            sizes.left_out[size] = msg("no room beside the smaller ones")
        else:
            sizes.picked[size], taken = entry.id, with_this
    sizes.download = sum(preview.footprint.download for preview in taken)
    return sizes


def _fit_together(previews: Sequence[Preview], at_once: bool) -> bool:
    disks = [disk for preview in previews for disk in preview.disks]
    needed: Counter[Path] = Counter()
    for disk in disks:
        needed[disk.folder] += disk.needed
    memory = sum(preview.footprint.peak_memory for preview in previews) if at_once else 0
    has_memory = memory <= max(preview.free_memory for preview in previews)
    return has_memory and all(needed[disk.folder] <= disk.free for disk in disks)
