"""A model whose weights are a GGUF file, on this machine or on a hub."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from catalog.precisions import PRECISIONS
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message
from common.jobs import Job
from weights.gguf.described import GgufCheckpoint
from weights.gguf.names import GgufFile, models_among, parts_of, precision_in
from weights.hubs import integrity, sources
from weights.hubs.repo import HubFailure, Repo
from weights.hubs.sources import WeightsInfo
from weights.model import Weights
from weights.stored import Stored


def files_in(entry: Entry, job: Job) -> list[GgufFile]:
    """The models in its source, to pick from."""
    if path := entry.source.get("path"):
        return models_among({file.name: file.stat().st_size for file in Path(path).glob("*.gguf")})
    repos = sources.repos_in(entry.source, entry.revision)
    return sources.from_first_hub(entry.name, repos, job, lambda repo: models_among(repo.sizes()))


def before_download(file: GgufFile) -> WeightsInfo:
    """Its shape and template are inside it, so only its size is known."""
    width = PRECISIONS.get(file.precision or "", PRECISIONS["q4_k_m"]).width
    config = {"parameters": round(file.size / width), "precision": file.precision}
    return WeightsInfo(None, config, {file.name: file.size}, file.size)


class ReadyMade(Weights):
    """Files outside the hubs' caches are only ever read."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        path = entry.source.get("path")
        whole = Path(path or "", entry.gguf or "")
        self._folder = whole.parent if path else None
        self._names = parts_of(whole.name if path else entry.gguf or "")

    @property
    def named_precision(self) -> str | None:
        return precision_in(self._names[0])

    def _downloads(self) -> Iterator[tuple[Repo, Path]]:
        if not self._folder:
            for repo in sources.repos_in(self.entry.source, self.entry.revision):
                if folder := repo.cached_folder(self._names[0]) or repo.begun_folder():
                    yield repo, folder

    def _on_this_machine(self) -> GgufCheckpoint | None:
        """In the user's own folder, it may lack parts."""
        for folder in [self._folder] if self._folder else [f for _, f in self._downloads()]:
            found = GgufCheckpoint([folder / name for name in self._names])
            if self._folder or not found.missing():
                return found
        return None

    def _sizes(self, repo: Repo) -> dict[str, int]:
        sizes = {name: repo.size(name) or 0 for name in self._names}
        if missing := [name for name, size in sizes.items() if not size]:
            raise HubFailure(
                "On {hub}, “{name}” has no file {file}.",
                hub=repo.hub,
                name=repo.name,
                file=missing[0],
            )
        return sizes

    def _damaged(self, job: Job) -> list[Path]:
        found = (
            integrity.damaged_files(folder, job, self._names) for _, folder in self._downloads()
        )
        return [file for files in found for file in files]

    def inspect(self, job: Job) -> WeightsInfo:
        if self.entry.adapter:
            raise UserError(
                "An adapter cannot be merged into a quantised model. "
                "Name the original under source."
            )
        try:
            if here := self._on_this_machine():
                here.verify()
                sizes = {file.name: file.stat().st_size for file in here.weight_files}
                return WeightsInfo(here.folder, here.config, sizes)
        except UserError:
            if not self._damaged(job):  # Which the hub can mend.
                raise

        def ask(repo: Repo) -> WeightsInfo:
            file = GgufFile(self._names[0], sum(self._sizes(repo).values()))
            return replace(before_download(file), download_folder=repo.cache())

        repos = sources.repos_in(self.entry.source, self.entry.revision)
        return sources.from_first_hub(self.entry.name, repos, job, ask)

    def fetch(self, job: Job, detail: Message) -> None:
        def download(repo: Repo) -> GgufCheckpoint:
            sizes = self._sizes(repo)
            integrity.discard(self._damaged(job))  # Only now that it can be fetched again.
            folder = sources.download(repo, sizes, job, detail)
            return GgufCheckpoint([folder / name for name in self._names])

        repos = sources.repos_in(self.entry.source, self.entry.revision)
        here = None if self._damaged(job) else self._on_this_machine()
        self.base = here or sources.from_first_hub(self.entry.name, repos, job, download)
        self.base.verify()
        self._fetched_as = self.base.stamp()

    def present(self) -> bool:
        return bool((here := self._on_this_machine()) and not here.missing())

    def stamp(self) -> str | None:
        return here.stamp() if (here := self._on_this_machine()) and not here.missing() else None

    def files(self) -> list[Path]:
        return here.files() if (here := self._on_this_machine()) and not here.missing() else []

    def ready(self) -> GgufCheckpoint | None:
        with suppress(UserError, OSError):  # A load reports what is damaged.
            if here := self._on_this_machine():
                here.verify()
                return here
        return None

    def stored(self) -> list[Stored]:
        found: list[Stored] = []
        for repo, folder in self._downloads():
            whole = [folder / name for name in self._names if (folder / name).exists()]
            begun = repo.unfinished(folder) if len(whole) < len(self._names) else ()
            found += sources.stored_downloads(repo, folder, {*whole, *begun})
        return found

    def brought(self) -> list[Path]:
        return [self._folder / name for name in self._names] if self._folder else []
