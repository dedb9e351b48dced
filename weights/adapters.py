"""LoRA adapters in PEFT's or SWIFT's layout: finding one, and the base model that it names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog.locations import HUB_ID, as_source
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job, Progress
from weights import fingerprints
from weights.checkpoint import read_json
from weights.hubs.repo import HubFailure, Repo
from weights.hubs.sources import download_lock, from_first_hub, repos_in

CONFIG = "adapter_config.json"
CONFIGS = (CONFIG, f"default/{CONFIG}")  # SWIFT's own tuners keep each adapter in a subfolder.
WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
DESCRIPTIONS = ("configuration.json", "args.json")
# Training may have changed these, and then the adapter's win over the base model's.
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class Adapter:
    root: Path
    config_file: Path

    @classmethod
    def at(cls, root: Path) -> "Adapter | None":
        return next((cls(root, root / name) for name in CONFIGS if (root / name).is_file()), None)

    @property
    def weights(self) -> Path | None:
        return next(filter(Path.is_file, map(self.config_file.with_name, WEIGHTS)), None)

    def files(self) -> list[Path]:
        """Returns the files that shape the answers. Some of them need not exist."""
        files = [self.config_file, self.weights, *(self.root / name for name in TOKENIZER_FILES)]
        return list(filter(None, files))

    def stamp(self) -> str:
        """Changes whenever the adapter may have."""
        return fingerprints.stamp(self.files())

    def require_lora(self) -> None:
        config = read_json(self.config_file)
        kind = str(config.get("peft_type") or config.get("swift_type"))
        if kind.upper() != "LORA" or config.get("use_merged_linear") or config.get("use_qa_lora"):
            raise UserError(
                "This adapter ({kind}) is not a plain LoRA. Merge it with the tool that "
                "trained it, and add the merged folder as a model.",
                kind=kind,
            )

    def base(self) -> dict[str, Any]:
        """An entry's `source` and `revision`."""
        swift = read_json(self.root / "configuration.json").get("adapter_cfg") or {}
        arguments, peft = read_json(self.root / "args.json"), read_json(self.config_file)
        named = [
            (swift.get("model_id_or_path"), swift.get("model_revision")),
            (arguments.get("model"), arguments.get("model_revision")),
            (peft.get("base_model_name_or_path"), peft.get("revision")),
        ]
        for name, revision in named:
            if isinstance(name, str) and (source := _source_for(name, self.root)):
                pinned = revision not in (None, "master", "main")
                return {"source": source} | ({"revision": revision} if pinned else {})
        raise UserError(
            "The adapter's base model ({name}) is neither here nor a hub id. Name it under source.",
            name=next((name for name, _ in named if name), "?"),
        )


def _source_for(name: str, root: Path) -> object:
    if (root / name / "config.json").is_file():
        return {"path": str(root / name)}
    # A folder in a hub's cache, on the machine that did the training, still tells the id.
    cached = re.search(r"modelscope/(?:hub/)?(?:models/)?([^/]+)/([^/]+)/?$", name) or re.search(
        r"(?:models--|modelscope/models/)([^/]+)--([^/]+)/snapshots/", name
    )
    name = f"{cached[1]}/{cached[2].replace('___', '.')}" if cached else name
    return as_source(name) if re.fullmatch(HUB_ID, name) else None


def on_disk(entry: Entry) -> Adapter | None:
    """With or without its weights. Makes no network call."""
    if "path" in entry.adapter:
        return Adapter.at(Path(entry.adapter["path"]))
    folders = (repo.cached_folder(name) for repo in repos_in(entry.adapter) for name in CONFIGS)
    found = [adapter for folder in folders if folder and (adapter := Adapter.at(folder))]
    return max(found, key=lambda adapter: bool(adapter.weights), default=None)


def obtain(entry: Entry, job: Job, with_weights: bool) -> Adapter:
    adapter = on_disk(entry)
    if "path" not in entry.adapter and not (adapter and (adapter.weights or not with_weights)):
        download = _downloader(job, with_weights)
        adapter = from_first_hub(entry.name, repos_in(entry.adapter), job, download)
    if adapter is None or ("path" in entry.adapter and not adapter.weights):
        raise UserError(
            "{folder} holds no adapter. It needs adapter_config.json and "
            "adapter_model.safetensors, as PEFT and SWIFT save them.",
            folder=entry.adapter["path"],
        )
    adapter.require_lora()
    return adapter


def _downloader(job: Job, with_weights: bool) -> Callable[[Repo], Adapter]:
    def download(repo: Repo) -> Adapter:
        def exists(name: str) -> bool:
            return repo.size(name) is not None

        def fetch(name: str) -> Path:
            step, total = msg("Downloading from {hub}", hub=repo.hub), repo.size(name) or 0

            def on_bytes(length: int) -> None:
                job.progress = Progress(step, length, total, in_bytes=True)
                job.check()

            return repo.fetch(name, on_bytes)

        config = next(filter(exists, CONFIGS), "")
        weights = next(filter(exists, (config.replace(CONFIG, name) for name in WEIGHTS)), None)
        if not (config and weights):
            raise HubFailure("{hub} has no adapter “{name}”.", hub=repo.hub, name=repo.name)
        with download_lock(repo, job):  # In an order that leaves nothing that only looks whole.
            for name in filter(exists, DESCRIPTIONS):
                fetch(name)
            file = fetch(config)
            for name in (*filter(exists, TOKENIZER_FILES), weights) if with_weights else ():
                fetch(name)
        return Adapter(file.parents[config.count("/")], file)

    return download


def with_base(entry: Entry, adapter: Adapter | None) -> Entry:
    """The entry's own source wins."""
    return entry.with_values(adapter.base()) if adapter and not entry.source else entry
