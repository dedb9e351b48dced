"""From an entry's `source` to a checkpoint on disk."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from catalog.locations import Place
from catalog.schema import Entry
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from weights import pooling
from weights.checkpoint import Checkpoint, damaged
from weights.fingerprints import name_for
from weights.hubs import integrity, ownership
from weights.hubs.listing import (
    Listing,
    fetch_pooling_files,
    fetch_small_files,
    list_files,
    named_code,
)
from weights.hubs.reach import require_answer, was_silent
from weights.hubs.repo import HubFailure, HubRateLimited, Repo
from weights.stored import Stored

T = TypeVar("T")

_listings: dict[tuple[object, ...], Listing] = {}


@dataclass(frozen=True)
class WeightsInfo:
    """What is known of a model before its weights are fetched."""

    folder: Path | None  # With the small files. None for a GGUF file that is still to come.
    config: dict[str, Any]
    sizes: dict[str, int]
    download: int = 0
    download_folder: Path | None = None

    @property
    def parameters(self) -> int:
        if not any(name.endswith(".safetensors") for name in self.sizes):
            return int(self.config.get("parameters", 0))
        config = (self.config.get("text_config") or {}) | {
            k: v for k, v in self.config.items() if v
        }
        stored = config.get("dtype") or config.get("torch_dtype")
        size = sum(size for name, size in self.sizes.items() if name.endswith(".safetensors"))
        return size // (4 if stored in (None, "float32") else 2)


def repo_at(place: str, name: str, revision: str | None = None) -> Repo:
    # Imported late: each client takes a good part of a second, and many starts need neither.
    if place == "modelscope":
        from weights.hubs.modelscope import ModelScopeRepo

        return ModelScopeRepo(name, revision)
    from weights.hubs.huggingface import HuggingFaceRepo

    return HuggingFaceRepo(name, revision)


def repos_in(source: dict[Place, str], revision: str | None = None) -> Iterator[Repo]:
    return (repo_at(place, name, revision) for place, name in source.items())


def _repos(entry: Entry) -> Iterator[Repo]:
    return repos_in(entry.source, entry.revision)


def on_disk(entry: Entry) -> Checkpoint | None:
    """The entry's folder, or a complete cached copy. Makes no network call."""
    if "path" in entry.source:
        return Checkpoint(Path(entry.source["path"]))
    for repo in _repos(entry):
        if (folder := repo.cached_folder()) and not (cached := Checkpoint(folder)).missing():
            code = named_code([cached.config]) if entry.trust_remote_code else []
            if all(map(cached.has, code)):
                return cached
    return None


def downloaded_weights(entry: Entry) -> Iterator[Stored]:
    """Whole or begun. The small files are left out, as they describe the model to its card."""
    for repo in () if "path" in entry.source else _repos(entry):
        if folder := repo.cached_folder():
            whole = [file for file in Checkpoint(folder).weight_files if file.exists()]
            yield from stored_downloads(repo, folder, {*whole, *repo.unfinished(folder)})


def stored_downloads(repo: Repo, folder: Path, files: Collection[Path]) -> Iterator[Stored]:
    """Divides weights in a hub's cache into those that Abreast fetched, and the rest."""
    what = msg("The weights downloaded from {hub}", hub=repo.hub)
    own = tuple(filter(ownership.is_own, files))
    others = tuple(file for file in files if file not in own)
    if own:
        yield Stored(what, folder, own)
    if others:
        yield Stored(what, folder, others, is_own=False)


def _damaged_download(entry: Entry, job: Job) -> Path | None:
    """A damaged file, in or before the copy that `on_disk` would give."""
    for repo in () if "path" in entry.source else _repos(entry):
        if folder := repo.cached_folder():
            if files := integrity.damaged_files(folder, job):
                return files[0]
            if not Checkpoint(folder).missing():
                break
    return None


def _inspect_on_disk(checkpoint: Checkpoint) -> WeightsInfo:
    checkpoint.verify()
    files = (file for file in checkpoint.folder.iterdir() if file.is_file())
    kept = (f for f in files if f in checkpoint.weight_files or f.suffix != ".safetensors")
    sizes = {file.name: file.stat().st_size for file in kept}
    return WeightsInfo(checkpoint.folder, checkpoint.config, sizes)


def inspect(entry: Entry, job: Job) -> WeightsInfo:
    try:
        if checkpoint := on_disk(entry):
            return _inspect_on_disk(checkpoint)
    except UserError:
        if not _damaged_download(entry, job):  # Which the hub can mend.
            raise

    def ask(repo: Repo, listing: Listing) -> WeightsInfo:
        folder, sizes = listing.folder, listing.sizes
        to_come = sum(size for name, size in sizes.items() if not (folder / name).exists())
        return WeightsInfo(folder, listing.config, sizes, to_come, repo.cache())

    return _with_listing(entry, job, ask)


def download(repo: Repo, sizes: dict[str, int], job: Job, detail: Message | None) -> Path:
    """Gives the folder that the files are in."""
    step = msg("Downloading from {hub}", hub=repo.hub)
    total, earlier = sum(sizes.values()), 0

    def on_bytes(length: int) -> None:
        job.progress = Progress(step, earlier + length, total, in_bytes=True, detail=detail)
        job.check()

    with download_lock(repo, job):
        for name, size in sizes.items():
            on_bytes(0)
            folder = repo.fetch(name, on_bytes).parents[name.count("/")]
            earlier += size
        integrity.remember(folder, sizes, job)
    return folder


def obtain(entry: Entry, job: Job, detail: Message | None = None) -> Checkpoint:
    def fetch(repo: Repo, listing: Listing) -> Checkpoint:
        return Checkpoint(download(repo, listing.sizes, job, detail))

    checkpoint = None if _damaged_download(entry, job) else on_disk(entry)
    checkpoint = checkpoint or _with_listing(entry, job, fetch)
    checkpoint.verify()
    return checkpoint


def add_pooling_files(entry: Entry, folder: Path, job: Job) -> None:
    """Completes an encoder that another program downloaded without them. A hub is asked once."""
    asked = cache_folder("downloads") / name_for(str(folder), pooling.MODULES)
    if "path" in entry.source or (folder / pooling.MODULES).exists() or asked.exists():
        return
    for repo in _repos(entry):
        if repo.cached_folder() == folder and not was_silent(repo):
            if folder.parent.name == "snapshots":  # Its branch may have moved on since.
                repo.revision = folder.name
            with suppress(HubFailure), download_lock(repo, job):
                require_answer(repo)
                fetch_pooling_files(repo)
                asked.touch()


@contextmanager
def download_lock(repo: Repo, job: Job) -> Iterator[None]:
    name = name_for(repo.hub, repo.name)
    with job.locking(cache_folder("locks") / name, msg("Waiting for another download of it")):
        yield


def small_files(entry: Entry, job: Job) -> Path:
    if "path" in entry.source:
        Checkpoint(folder := Path(entry.source["path"])).require_folder()
        return folder
    for repo in _repos(entry):
        cached = repo.cached_folder()
        if cached and all(map(Checkpoint(cached).has, ("config.json", "tokenizer.json"))):
            return cached

    def fetch(repo: Repo) -> Path:
        with download_lock(repo, job):
            return fetch_small_files(repo)

    return from_first_hub(entry.name, _repos(entry), job, fetch)


def _with_listing(entry: Entry, job: Job, use: Callable[[Repo, Listing], T]) -> T:
    def listed(repo: Repo) -> T:
        key = (repo.endpoint(), repo.name, repo.revision, entry.trust_remote_code)
        try:
            if (folder := repo.cached_folder()) and integrity.damaged_files(folder, job):
                _listings.pop(key, None)
                with download_lock(repo, job):  # Only now that it can be fetched again.
                    integrity.discard(integrity.damaged_files(folder, job))
            if key not in _listings or not _listings[key].folder.exists():
                with download_lock(repo, job):
                    _listings[key] = list_files(repo, entry.trust_remote_code)
            return use(repo, _listings[key])
        except HubFailure:
            _listings.pop(key, None)
            raise

    try:
        return from_first_hub(entry.name, _repos(entry), job, listed)
    except UserError as failure:
        if file := _damaged_download(entry, job):
            raise UserError(joined(damaged(file).message, failure.message)) from None
        raise


def from_first_hub(name: str, hubs: Iterable[Repo], job: Job, use: Callable[[Repo], T]) -> T:
    failures: list[HubFailure] = []
    repos = sorted(hubs, key=was_silent)
    for repo in repos:
        job.check()
        job.report(msg("Asking {hub}", hub=repo.hub))
        try:
            require_answer(repo)
            return use(repo)
        except HubFailure as failure:
            failures.append(failure)
    remedy = msg(
        "Check the network and the model's id, name a mirror in {variables}, "
        "or copy the model here and use source.path.",
        variables=" / ".join(repo.endpoint_variable for repo in repos),
    )
    remedies = [] if all(isinstance(failure, HubRateLimited) for failure in failures) else [remedy]
    causes = (failure.message for failure in failures)
    raise UserError(joined(msg("{model} cannot be downloaded.", model=name), *causes, *remedies))
