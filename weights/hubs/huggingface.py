"""Hugging Face, file by file, because some mirrors serve no listing."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read at import.

import httpx2
from huggingface_hub import (
    HfApi,
    HfFileMetadata,
    RepoFile,
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
)
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from common.i18n import joined, msg
from weights.hubs import ownership
from weights.hubs.repo import ANSWER_WITHIN_S, HubFailure, OnBytes, Repo

# A mirror may be slow to describe a large file that it does not hold yet.
IDLE_S = max(60, constants.HF_HUB_DOWNLOAD_TIMEOUT)


class HuggingFaceRepo(Repo):
    hub = "Hugging Face"
    endpoint_variable = "HF_ENDPOINT"

    @classmethod
    def endpoint(cls) -> str:
        return os.environ.get(cls.endpoint_variable, constants.ENDPOINT).rstrip("/")

    @classmethod
    def cache(cls) -> Path:
        return Path(constants.HF_HUB_CACHE)

    def cached_folder(self, holding: str = "config.json") -> Path | None:
        file = try_to_load_from_cache(self.name, holding, self.cache(), self.revision)
        return Path(file).parents[holding.count("/")] if isinstance(file, str) else None

    def _home(self) -> Path:
        return self.cache() / f"models--{self.name.replace('/', '--')}"

    def begun_folder(self) -> Path | None:
        return self._home() / "snapshots" / "begun" if self._home().exists() else None

    def unfinished(self, cached_folder: Path) -> Iterable[Path]:
        return (cached_folder.parents[1] / "blobs").glob("*.partial")

    def probe(self) -> None:
        if constants.HF_HUB_OFFLINE:
            raise HubFailure("HF_HUB_OFFLINE is set, so Hugging Face was not asked.")
        url = self._url("config.json")
        get_session().head(url, timeout=ANSWER_WITHIN_S, follow_redirects=False)

    def _url(self, file: str) -> str:
        return hf_hub_url(self.name, file, revision=self.revision, endpoint=self.endpoint())

    def _metadata(self, file: str) -> HfFileMetadata:
        return get_hf_file_metadata(self._url(file), timeout=IDLE_S, endpoint=self.endpoint())

    def size(self, file: str) -> int | None:
        with self._failures():
            try:
                return self._metadata(file).size or 0
            except HfHubHTTPError as error:
                # Mirrors send a bare 404, without the header that names what is missing.
                if error.response.status_code == 404:
                    return None
                raise

    def sizes(self) -> dict[str, int]:
        tree = HfApi(self.endpoint()).list_repo_tree(
            self.name, recursive=True, revision=self.revision
        )
        try:
            with self._failures():
                return {file.path: file.size for file in tree if isinstance(file, RepoFile)}
        except HubFailure as failure:
            other_way = msg("If it is a mirror that lists no files, paste the file's own address.")
            raise HubFailure(joined(failure.message, other_way)) from None

    def fetch(self, file: str, on_bytes: OnBytes) -> Path:
        with self._failures():
            # `hf_hub_download` cannot resume, but it does adopt a blob that is already there.
            metadata = self._metadata(file)
            etag = metadata.etag or ""
            blob = self._home() / "blobs" / etag
            if etag.isalnum() and metadata.size and not blob.exists():
                blob.parent.mkdir(parents=True, exist_ok=True)
                partial = blob.with_suffix(".partial")
                with ownership.downloading(blob, partial, on_bytes) as on_bytes_received:
                    self._download(file, partial, metadata.size, on_bytes_received)
                    partial.replace(blob)
            link = self._home() / "snapshots" / (metadata.commit_hash or "") / file
            where: dict[str, Any] = {"cache_dir": self.cache(), "endpoint": self.endpoint()}
            with ownership.linking(link, blob):
                return Path(hf_hub_download(self.name, file, revision=self.revision, **where))

    def _download(self, file: str, partial: Path, size: int, on_bytes: OnBytes) -> None:
        """Fills `partial` with the whole file, and checks it."""
        partial.touch()
        on_bytes(partial.stat().st_size)
        while (before := partial.stat().st_size) < size:
            try:
                self._append(file, partial, on_bytes)
            except httpx2.TransportError:
                if partial.stat().st_size <= before:
                    raise
            if partial.stat().st_size <= before:
                break
        with partial.open("rb") as stream:  # A large file's name in the cache is its SHA-256.
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            whole = len(partial.stem) != 64 or digest == partial.stem
        if not whole or partial.stat().st_size != size:
            partial.unlink()
            raise HubFailure("{file} arrived damaged from {hub}.", file=file, hub=self.hub)
        on_bytes(size)  # The check takes long, and another program may have the file by now.

    def _append(self, file: str, partial: Path, on_bytes: OnBytes) -> None:
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if start := partial.stat().st_size:
            headers["Range"] = f"bytes={start}-"
        with get_session().stream(
            "GET", self._url(file), headers=headers, follow_redirects=True, timeout=IDLE_S
        ) as response:
            response.raise_for_status()
            with partial.open("ab" if response.status_code == 206 else "wb") as out:
                for block in response.iter_bytes():
                    out.write(block)
                    on_bytes(out.tell())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except GatedRepoError:
            raise HubFailure(
                "“{name}” needs you to accept its terms on Hugging Face, and to set HF_TOKEN.",
                name=self.name,
            ) from None
        except HfHubHTTPError as error:
            if error.response.status_code == 403:
                raise self.refused() from None
            if error.response.status_code == 429:
                raise self.too_many_requests() from None
            unknown = error.response.status_code in (401, 404)
            raise (self.not_found() if unknown else self.failed(error)) from None
        except (httpx2.HTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled) as error:
            raise self.failed(error) from None
