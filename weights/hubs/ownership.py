"""Which files in the hubs' caches Abreast fetched itself. Other programs download there too.

Each such file has a note with its size and time. So one that has no note, or that has been written
since, counts as another program's.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from common.folders import cache_folder, write_atomically
from weights.fingerprints import name_for
from weights.hubs import blobs
from weights.hubs.repo import OnBytes

# The note of an unfinished file while it grows. It stays so if Abreast is killed meanwhile.
_GROWING = "growing"
# The note of another program's file while Abreast puts a sound one in its place.
_NOT_OWN = "not own"


def is_own(file: Path) -> bool:
    """Returns whether Abreast fetched the file and, if it is a link to a blob, that blob too."""
    if not file.exists():
        return False
    blob = blobs.blob_of(file)
    return _noted(file) in (_state_of(file), _GROWING) and (blob is None or is_own(blob))


@contextmanager
def downloading(file: Path, unfinished: Path, on_bytes: OnBytes) -> Iterator[OnBytes]:
    """Notes who owns the files of a download that fills `unfinished`, and renames it to `file`.

    It yields what the download must call in place of `on_bytes`. The file becomes Abreast's if
    its bytes arrive here, and no other program has had it or begun it.
    """
    keep_as_others([file])  # A hub's client removes an outdated file before it fetches the new.
    may_own = _noted(file) != _NOT_OWN and (is_own(unfinished) or not unfinished.exists())
    is_receiving = False

    def on_bytes_received(length: int) -> None:
        nonlocal may_own, is_receiving
        may_own = may_own and not file.exists()  # Another program may have been quicker.
        if may_own and not is_receiving:
            _write_note(unfinished, _GROWING)
        is_receiving = True
        on_bytes(length)

    try:
        yield on_bytes_received
    finally:
        if is_receiving:
            _settle(unfinished, may_own)
    if is_receiving or not may_own:  # Abreast's own file keeps its note if no bytes were needed.
        _settle(file, may_own)


@contextmanager
def linking(file: Path, blob: Path) -> Iterator[None]:
    """Notes the link that the block makes to a blob as Abreast's, if the blob is Abreast's."""
    is_new = not file.exists()
    yield
    if is_new:
        _settle(file, is_own(blob) and _noted(file) != _NOT_OWN)


def keep_as_others(files: Iterable[Path]) -> None:
    """Makes sure that other programs' files are still theirs once they have been fetched again."""
    for file in files:
        for path in filter(None, (file, blobs.blob_of(file))):
            if path.exists() and not is_own(path):
                _write_note(path, _NOT_OWN)


def forget(files: Iterable[Path]) -> None:
    """Drops the notes of files that have been deleted."""
    for file in files:
        _note(file).unlink(missing_ok=True)


def _settle(file: Path, own: bool) -> None:
    """Notes the file as Abreast's in its present state, or else drops any note of it."""
    if own and file.exists():
        _write_note(file, _state_of(file))
    else:
        forget([file])


def _state_of(file: Path) -> str:
    """Returns what changes with a file's content, but not with its permissions or its links."""
    stat = file.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"


def _note(file: Path) -> Path:
    return cache_folder("fetched") / name_for(str(file.parent.resolve() / file.name))


def _noted(file: Path) -> str | None:
    with suppress(FileNotFoundError):
        return _note(file).read_text()
    return None


def _write_note(file: Path, text: str) -> None:
    write_atomically(_note(file), text.encode())
