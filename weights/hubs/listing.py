"""The files that a model needs from a hub, and no others."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from weights import pooling
from weights.chat_template import require_a_writer
from weights.checkpoint import (
    OPTIONAL_FILES,
    WEIGHTS,
    WEIGHTS_INDEX,
    read_json,
    shard_names,
    tokenizer_names,
)
from weights.hubs.repo import HubFailure, Repo


@dataclass(frozen=True)
class Listing:
    folder: Path
    config: dict[str, Any]
    # Weights come last, so a folder that has them has the optional files too.
    sizes: dict[str, int]


def list_files(repo: Repo, with_code: bool) -> Listing:
    """Fetches only the few small files that name the rest."""
    size = cache(repo.size)

    def exists(name: str) -> bool:
        return size(name) is not None

    if not exists("config.json"):
        raise repo.not_found()
    config = read_json(config_file := _fetch(repo, "config.json"))
    folder = config_file.parent
    names = ["config.json", *filter(exists, OPTIONAL_FILES), *tokenizer_names(exists)]
    for name in filter(exists, OPTIONAL_FILES):  # Pages show what they say before the download.
        _fetch(repo, name)
    names += [file.relative_to(folder).as_posix() for file in fetch_pooling_files(repo)]
    if with_code:
        names += _code_files(repo, [config, read_json(folder / "tokenizer_config.json")])
    if not exists(WEIGHTS) and exists(WEIGHTS_INDEX):
        names += [WEIGHTS_INDEX, *shard_names(_fetch(repo, WEIGHTS_INDEX))]
    else:
        names.append(WEIGHTS)
    if not all(map(exists, names)):  # The better reason, where both hold.
        require_a_writer(folder)
    if missing := [name for name in names if not exists(name)]:
        raise HubFailure(
            "On {hub}, “{name}” lacks {files}. Abreast needs a model in safetensors format.",
            hub=repo.hub,
            name=repo.name,
            files=", ".join(missing),
        )
    return Listing(folder, config, {name: size(name) or 0 for name in names})


def fetch_small_files(repo: Repo) -> Path:
    """All that a prompt needs, for a model whose weights are on a server."""
    if repo.size("config.json") is None:
        raise repo.not_found()
    for name in ("tokenizer.json", *OPTIONAL_FILES):
        if repo.size(name) is not None:
            _fetch(repo, name)
    return _fetch(repo, "config.json").parent


def fetch_pooling_files(repo: Repo) -> list[Path]:
    """Fetches the small files in which a sentence encoder says how it reads, if it has them."""
    if repo.size(pooling.MODULES) is None:
        return []
    modules = _fetch(repo, pooling.MODULES)
    names = (name for name in pooling.settings_files(modules.parent) if repo.size(name))
    return [modules, *(_fetch(repo, name) for name in names)]


def _fetch(repo: Repo, name: str) -> Path:
    return repo.fetch(name, lambda _: None)


def named_code(configs: list[dict[str, Any]]) -> list[str]:
    """The Python files that `auto_map` entries name."""
    mapped = repr([config.get("auto_map") for config in configs])
    return sorted({f"{module}.py" for module in re.findall(r"'(\w+)\.\w+'", mapped)})


def _code_files(repo: Repo, configs: list[dict[str, Any]]) -> list[str]:
    names = named_code(configs)
    for name in names:  # Grows as imports are found.
        source = _fetch(repo, name).read_text(encoding="utf-8")
        for module in re.findall(r"^\s*from \.(\w+) import", source, re.MULTILINE):
            if f"{module}.py" not in names:
                names.append(f"{module}.py")
    return names
