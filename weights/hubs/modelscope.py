"""ModelScope, through `modelscope_hub`: the `modelscope` package's client, which needs no torch."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

# Read at import. The stock hour for each file is too short for a 7B model on a slow line.
os.environ.setdefault("MODELSCOPE_DOWNLOAD_TOTAL_TIMEOUT", str(48 * 3600))
os.environ.setdefault("MODELSCOPE_REPO_TREE_PAGE_MAX_ATTEMPTS", "2")
# Otherwise the client fetches whatever address the hub names, to find its cloud region.
os.environ.setdefault("MODELSCOPE_DOWNLOAD_INTRA_CLOUD", "false")

import requests
from modelscope_hub import HubApi, HubConfig, ProgressCallback, errors
from modelscope_hub.types import FileInfo

from weights.hubs import ownership
from weights.hubs.repo import ANSWER_WITHIN_S, OnBytes, Repo


class ModelScopeRepo(Repo):
    hub = "ModelScope"
    endpoint_variable = "MODELSCOPE_ENDPOINT"

    @classmethod
    def endpoint(cls) -> str:
        return str(HubConfig().endpoint)

    @classmethod
    def cache(cls) -> Path:
        return Path(HubConfig().cache_dir)

    @cached_property
    def _api(self) -> HubApi:
        return HubApi(HubConfig())

    @property
    def _branch(self) -> str:
        return self.revision or "master"

    @property
    def _snapshot(self) -> Path:
        return self.cache() / "models" / self.name.replace("/", "--") / "snapshots" / self._branch

    @property
    def _own_folder(self) -> Path | None:
        """Left to itself, the client takes an older version's folder for any revision."""
        return None if self._branch == "master" else self._snapshot

    def cached_folder(self, holding: str = "config.json") -> Path | None:
        try:
            return self._api.download_repo(
                self.name,
                "model",
                revision=self._branch,
                local_dir=self._own_folder,
                local_files_only=True,
            )
        except (errors.CacheNotFound, errors.InvalidParameter):
            return None

    def unfinished(self, cached_folder: Path) -> Iterable[Path]:
        return cached_folder.rglob("*.incomplete")

    def probe(self) -> None:
        url = f"{self.endpoint()}/api/v1/models/{self.name}/repo/files"
        requests.head(url, timeout=ANSWER_WITHIN_S)

    @cached_property
    def _files(self) -> dict[str, FileInfo]:
        with self._failures():
            files = self._api.list_repo_files(self.name, "model", revision=self._branch)
        return {file.path: file for file in files}

    def sizes(self) -> dict[str, int]:
        return {path: file.size for path, file in self._files.items()}

    def size(self, file: str) -> int | None:
        return self._files[file].size if file in self._files else None

    def fetch(self, file: str, on_bytes: OnBytes) -> Path:
        class Counter(ProgressCallback):
            length = 0

            def update(self, size: int) -> None:
                self.length += size
                on_bytes_received(self.length)

        if (listed := self._files.get(file)) is None:
            raise self.not_found()
        target = (self.cached_folder() or self._snapshot) / file
        unfinished = target.with_name(f"{target.name}.incomplete")
        with (
            ownership.downloading(target, unfinished, on_bytes) as on_bytes_received,
            self._failures(),
        ):
            folder = self._api.download_repo(
                self.name,
                "model",
                revision=self._branch,
                local_dir=self._own_folder,
                file_list=[{"Path": file, "Size": listed.size, "Sha256": listed.sha256}],
                progress_callbacks=[Counter],
            )
        return folder / file

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except errors.PermissionDeniedError:
            raise self.refused() from None
        except (errors.NotExistError, errors.AuthenticationError):
            raise self.not_found() from None
        except (errors.HubError, requests.RequestException) as error:
            if os.strerror(errno.ENOSPC) in str(error):  # The client wraps it; no hub can help.
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
            cause = next(iter(getattr(error, "failed_files", {}).values()), error)
            # Over HTTPS it tries again by itself, and then has only words for what happened.
            if isinstance(cause, errors.RateLimitError) or "too many 429" in str(cause):
                raise self.too_many_requests() from None
            raise self.failed(cause) from None
