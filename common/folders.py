"""Where Abreast keeps things."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

APP_FOLDER = Path(__file__).resolve().parents[1]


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


def write_atomically(file: Path, content: bytes) -> None:
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as stream:
            with suppress(OSError):  # A new file has no mode to keep.
                shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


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
