"""Finding the files of a download that have been damaged since."""

import json
import logging
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from common.folders import cache_folder, write_atomically
from common.jobs import Job
from weights.checkpoint import read_json
from weights.fingerprints import name_for, sha256
from weights.hubs import blobs, ownership

log = logging.getLogger(__name__)


def _note(folder: Path) -> Path:
    return cache_folder("downloads") / name_for(str(folder))


def remember(folder: Path, names: Iterable[str], job: Job) -> None:
    """Straight after the download, which the hub's client has checked."""
    hashes = read_json(_note(folder)) | {name: sha256(folder / name, job) for name in names}
    write_atomically(_note(folder), json.dumps(hashes).encode())


def damaged_files(folder: Path, job: Job, only: Collection[str] = ()) -> list[Path]:
    """It reads only those that have been touched since it last did."""
    # Hugging Face names a large file after its SHA-256, whoever downloaded it.
    links = ((file.name, blobs.blob_of(file)) for file in folder.glob("*.safetensors"))
    named = {
        name: blob.name for name, blob in links if blob and re.fullmatch("[0-9a-f]{64}", blob.name)
    }
    known = (read_json(_note(folder)) | named).items()
    hashes = {folder / name: whole for name, whole in known if name in only or not only}
    return [file for file, whole in hashes.items() if file.is_file() and sha256(file, job) != whole]


def discard(damaged: Collection[Path]) -> None:
    for file in damaged:
        log.warning("%s is damaged, and will be downloaded again", file)
    ownership.keep_as_others(damaged)
    blobs.delete(damaged, damaged=True)
