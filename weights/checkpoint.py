"""A model's files in a folder, and what they say about it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from catalog.settings import EngineSettings, Generation
from common.errors import UserError
from common.jobs import Job
from weights import fingerprints

WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"
# The first set of files that a model has is its tokenizer.
TOKENIZERS = (("tokenizer.json",), ("tokenizer.model",), ("vocab.json", "merges.txt"))
# What a model may have beside its config, tokenizer and weights.
OPTIONAL_FILES = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "configuration.json",
)
# The settings that `generation_config.json` may give.
CHECKPOINT_KEYS = ("temperature", "top_p", "top_k", "repetition_penalty", "max_new_tokens")


def damaged(file: Path) -> UserError:
    return UserError(
        "{file} is cut short or damaged. Replace it with a whole copy. "
        "If Abreast downloaded it, delete it and it is downloaded again.",
        file=file.resolve(),
    )


def read_json(file: Path) -> dict[str, Any]:
    """An absent file is empty."""
    if not file.exists():
        return {}
    with suppress(ValueError):
        if isinstance(content := json.loads(file.read_bytes()), dict):
            return content
    raise damaged(file)


def quantisation_of(config: dict[str, Any]) -> str | None:
    described = config.get("quantization_config")
    return str(described.get("quant_method")).lower() if isinstance(described, dict) else None


def shard_names(index: Path) -> list[str]:
    names = sorted(set(read_json(index).get("weight_map", {}).values()))
    if not names or any(Path(name).name != name for name in names):
        raise damaged(index)
    return names


def tokenizer_names(exists: Callable[[str], bool]) -> tuple[str, ...]:
    return next((names for names in TOKENIZERS if all(map(exists, names))), TOKENIZERS[0])


def generation_defaults(folder: Path) -> dict[str, Any]:
    written = read_json(folder / "generation_config.json")
    if written.get("do_sample") is False:
        written["temperature"] = 0
    defaults: dict[str, Any] = {}
    for key in CHECKPOINT_KEYS:
        with suppress(KeyError, ValidationError):  # Out of range: the built-in value stands.
            defaults |= Generation.model_validate({key: written[key]}).given()
    return defaults


@dataclass(frozen=True)
class Shape:
    """The sizes in `config.json`. 0 where an architecture has other names for them."""

    layers: int
    hidden: int
    intermediate: int
    heads: int
    kv_heads: int
    head_dim: int
    vocabulary: int
    max_positions: int

    @classmethod
    def of(cls, config: dict[str, Any]) -> "Shape":
        def size(key: str) -> int:  # A model that also sees pictures keeps its sizes a level down.
            value = config.get(key) or (config.get("text_config") or {}).get(key)
            return value if isinstance(value, int) and value > 0 else 0

        hidden, heads = size("hidden_size"), size("num_attention_heads")
        return cls(
            layers=size("num_hidden_layers"),
            hidden=hidden,
            intermediate=size("intermediate_size"),
            heads=heads,
            kv_heads=size("num_key_value_heads") or heads,
            head_dim=size("head_dim") or (hidden // heads if heads else 0),
            vocabulary=size("vocab_size"),
            max_positions=size("max_position_embeddings") or size("n_positions"),
        )

    def context(self, engine: EngineSettings) -> int:
        return min(engine.context_length, self.max_positions or engine.context_length)

    def kv_values(self, tokens: int) -> int:
        return 2 * self.layers * self.kv_heads * self.head_dim * tokens


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @cached_property
    def weight_files(self) -> list[Path]:
        sharded = not self.has(WEIGHTS) and self.has(WEIGHTS_INDEX)
        names = shard_names(self.folder / WEIGHTS_INDEX) if sharded else [WEIGHTS]
        return [self.folder / name for name in names]

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def missing(self) -> list[str]:
        weights = (file.name for file in self.weight_files)
        needed = ["config.json", *tokenizer_names(self.has), *weights]
        return [name for name in needed if not self.has(name)]

    def require_folder(self) -> None:
        if not self.folder.is_dir():
            raise UserError(
                "The folder {folder} does not exist. Correct source.path in the catalogue.",
                folder=self.folder,
            )

    def verify(self) -> None:
        """Engines abort on a truncated file, so it is caught here."""
        self.require_folder()
        if self.missing() and (file := min(self.folder.glob("*.gguf"), default=None)):
            raise UserError(
                "{folder} holds GGUF files. Name one in the setting gguf, such as {file}.",
                folder=self.folder,
                file=file.name,
            )
        if missing := self.missing():
            raise UserError(
                "{folder} lacks {files}. Use a folder with the whole model, in safetensors format.",
                folder=self.folder,
                files=", ".join(missing),
            )
        for file in self.weight_files:
            try:
                with safe_open(file, framework="numpy"):
                    pass
            except SafetensorError:
                raise damaged(file) from None

    def files(self) -> list[Path]:
        """Returns the files that shape the answers. Some of them need not exist."""
        small = ("config.json", *OPTIONAL_FILES, *tokenizer_names(self.has))
        return [*(self.folder / name for name in small), *self.weight_files]

    def stamp(self) -> str:
        """Changes whenever a file that shapes the answers may have."""
        return fingerprints.stamp(self.files())

    def known_digest(self) -> str | None:
        hashes = list(map(fingerprints.known_sha256, self.weight_files))
        return self._digest_of(hashes) if all(hashes) else None

    def digest(self, job: Job) -> str:
        """A hash of the config and the weights, wherever they lie."""
        return self._digest_of([fingerprints.sha256(file, job) for file in self.weight_files])

    def _digest_of(self, hashes: list[str | None]) -> str:
        return fingerprints.name_for(json.dumps(self.config, sort_keys=True), hashes)

    def end_tokens(self) -> set[int]:
        tokens: set[int] = set()
        text = self.config.get("text_config") or {}
        for settings in (read_json(self.folder / "generation_config.json"), self.config, text):
            named = settings.get("eos_token_id")
            tokens.update(named if isinstance(named, list) else [] if named is None else [named])
        return tokens
