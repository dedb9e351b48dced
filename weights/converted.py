"""The cache of converted copies: one for each set of weights, format and precision."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from catalog.schema import Entry
from common.folders import cache_folder
from common.i18n import msg
from common.jobs import Job
from weights import fingerprints, leftovers

HASHES = "sha256.json"


def copies_of(digest: str, kind: str) -> list[Path]:
    """The folders of a format and precision, as in `gguf-q8_0`, whichever converter made them."""
    found = cache_folder("converted").glob(f"{digest}-{kind}-*")
    return sorted(folder for folder in found if (folder / HASHES).exists())


class ConvertedCopy:
    def __init__(self, digest: str, file_format: str, precision: str, version: str) -> None:
        """`digest` stands for the weights, and `version` for the converter."""
        self.kind, self.version = f"{file_format}-{precision}", version
        self.folder = cache_folder("converted") / f"{digest}-{self.kind}-{version}"

    @contextmanager
    def held_for(self, entry: Entry, job: Job) -> Iterator[None]:
        """Around making and checking it. The copies that it replaces are removed first."""
        leftovers.supersede(entry, self.folder, self.kind)
        with job.locking(self.folder, msg("Waiting for another Abreast to prepare this model")):
            yield

    def make_whole(self, convert: Callable[[], None], job: Job) -> None:
        """It reads the files only if they have been touched, or doubted, since it last did."""
        with suppress(FileNotFoundError):
            if (self.folder / HASHES).read_bytes() == self._hashes(job):
                return
        shutil.rmtree(self.folder, ignore_errors=True)  # The disk need not hold both.
        convert()
        (self.folder / HASHES).write_bytes(self._hashes(job))

    def doubt(self) -> None:
        for file in self._files():
            fingerprints.forget_sha256(file)

    def _files(self) -> list[Path]:
        return sorted(file for file in self.folder.glob("*") if file.name != HASHES)

    def _hashes(self, job: Job) -> bytes:
        return json.dumps({f.name: fingerprints.sha256(f, job) for f in self._files()}).encode()
