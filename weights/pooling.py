"""How a model's hidden states become one vector for a text, and how much it reads at once.

A sentence encoder says so in the files that the library sentence-transformers writes.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from common.errors import UserError
from weights.checkpoint import Checkpoint, Shape, damaged, read_json
from weights.encoders import holds_an_encoder

MODULES, SETTINGS = "modules.json", "sentence_bert_config.json"
LONGEST_WINDOW = 512  # In tokens. More would cost memory, and a longer text gets several windows.
# By the older spelling, which has a switch for each.
_MODES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Pooling:
    modes: tuple[str, ...]  # Each gives a vector, and those are put side by side.
    window: int  # The most tokens that are read at once.
    lower_case: bool = False
    is_chat_model: bool = False

    @classmethod
    def of(cls, folder: Path) -> "Pooling":
        """Returns the model's own, or else the one that suits its kind."""
        # Some encoders keep their first two positions for padding.
        positions = Shape.of(Checkpoint(folder).config).max_positions
        longest = min(positions - 2, LONGEST_WINDOW) if positions else LONGEST_WINDOW
        modes = _own_modes(folder)
        if not modes and not holds_an_encoder(folder):
            return cls(("mean", "lasttoken"), longest, is_chat_model=True)
        settings = read_json(folder / SETTINGS)
        tokenizer = read_json(folder / "tokenizer_config.json")
        own = settings.get("max_seq_length") or tokenizer.get("model_max_length") or longest
        return cls(modes or ("mean",), int(min(own, longest)), bool(settings.get("do_lower_case")))


def settings_files(folder: Path) -> list[str]:
    """Returns the names of the files that go with the folder's list of modules."""
    return [SETTINGS, *_pooling_files(folder)]


def _pooling_files(folder: Path) -> list[str]:
    if not (file := folder / MODULES).exists():
        return []
    try:
        modules = json.loads(file.read_bytes())
        places = [module["path"] for module in modules if module["type"].endswith("Pooling")]
        return [f"{place}/config.json" for place in places if place.replace("_", "").isalnum()]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise damaged(file) from None


def _own_modes(folder: Path) -> tuple[str, ...]:
    modes: list[str] = []
    for name in _pooling_files(folder):
        settings = read_json(folder / name)
        named = settings.get("pooling_mode") or [_MODES[key] for key in _MODES if settings.get(key)]
        modes += [named] if isinstance(named, str) else named
    if unknown := [mode for mode in modes if mode not in _MODES.values()]:
        raise UserError(
            "This encoder's pooling ({mode}) is not supported. Pick another one.", mode=unknown[0]
        )
    return tuple(modes)
