"""Where Abreast keeps things, and how it replaces them so that a kill leaves no half."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil

APP_FOLDER = Path(__file__).resolve().parents[1]
DRAFTS = ".abreast-draft-"


def data_folder(*parts: str) -> Path:
    """History and logs."""
    return _made(os.environ.get("ABREAST_HOME") or platformdirs.user_data_dir("abreast"), parts)


def cache_folder(*parts: str) -> Path:
    """What can be rebuilt: converted models and the engine's runtime."""
    return _made(os.environ.get("ABREAST_CACHE") or platformdirs.user_cache_dir("abreast"), parts)


def _made(root: str, parts: tuple[str, ...]) -> Path:
    folder = Path(root, *parts).expanduser().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def aside_name(file: Path, reason: str) -> Path:
    """An unused name beside it, as `history.damaged-20260131-120000.sqlite3`."""
    stem = f"{file.stem}.{reason}-{time.strftime('%Y%m%d-%H%M%S')}"
    while any(other.name.startswith(f"{stem}.") for other in file.parent.iterdir()):
        stem += "+"
    return file.with_stem(stem)


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A private place for files that are renamed into `folder` once they are whole."""
    remove_abandoned_drafts(folder)
    try:
        drafts = tempfile.mkdtemp(prefix=f"{DRAFTS}{os.getpid()}-", dir=folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    try:
        yield Path(drafts)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of a process that was killed. A later one may have its id, as in a container."""
    for drafts in folder.glob(f"{DRAFTS}*-*"):
        with suppress(OSError, ValueError, psutil.AccessDenied):
            if not _running_since(int(drafts.name.split("-")[2]), drafts.stat().st_mtime):
                shutil.rmtree(drafts)


def _running_since(pid: int, moment: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= moment + 1
    except psutil.NoSuchProcess:
        return False


def finish_draft(draft: Path, mode_of: Path | None = None) -> Path:
    """Make sure that the disk has it, so that a power cut cannot leave an empty file."""
    with draft.open("ab") as stream:
        os.fsync(stream.fileno())
    if mode_of and mode_of.exists():
        with suppress(OSError):  # Not every file system has modes.
            shutil.copymode(mode_of, draft)
    return draft


def write_atomically(file: Path, content: bytes) -> None:
    try:
        with drafts_in(file.parent) as drafts:
            (draft := drafts / file.name).write_bytes(content)
            finish_draft(draft, mode_of=file).replace(file)
    except OSError as error:  # It would name the draft, or nothing.
        raise OSError(error.errno, error.strerror, str(file)) from error


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A draft that becomes `folder` only on success. The caller holds the folder's lock."""
    draft = folder.with_name(folder.name + ".partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
