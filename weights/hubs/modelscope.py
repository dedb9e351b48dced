"""ModelScope, through `modelscope_hub`: the `modelscope` package's client, which needs no torch."""

import errno
import glob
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

    def cached_folder(self, holding: str = "config.json") -> Path | None:
        try:
            return self._api.download_repo(
                self.name, "model", revision=self._branch, local_files_only=True
            )
        except (errors.CacheNotFound, errors.InvalidParameter):
            return None

    def unfinished(self, cached_folder: Path) -> Iterable[Path]:
        return cached_folder.rglob("*.incomplete")

    def probe(self) -> None:
        url = f"{self.endpoint()}/api/v1/models/{self.name}/repo/files"
        requests.head(url, timeout=ANSWER_WITHIN_S)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        with self._failures():
            files = self._api.list_repo_files(self.name, "model", revision=self._branch)
        return {file.path: file.size for file in files}

    def sizes(self) -> dict[str, int]:
        return self._sizes

    def size(self, file: str) -> int | None:
        return self._sizes.get(file)

    def fetch(self, file: str, on_bytes: OnBytes) -> Path:
        class Counter(ProgressCallback):
            length = 0

            def update(self, size: int) -> None:
                self.length += size
                on_bytes(self.length)

        with self._failures():
            folder = self._api.download_repo(
                self.name,
                "model",
                revision=self._branch,
                allow_patterns=[glob.escape(file)],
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
            raise self.failed(error) from None
