"""Whether files have changed: at a glance, or by their content."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from common.folders import cache_folder, write_atomically
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB


def name_for(*facts: object) -> str:
    """A file name that stands for these."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def stamp(files: Iterable[Path]) -> str:
    """Changes whenever one of them may have. It reads none."""
    stats = [(file.resolve(), file.stat()) for file in files if file.exists()]
    return name_for(*((str(file), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats))


def _note(file: Path) -> Path:
    return cache_folder("digests") / stamp([file])


def known_sha256(file: Path) -> str | None:
    return note.read_text() if (note := _note(file)).exists() else None


def sha256(file: Path, job: Job) -> str:
    """The file is read once for each stamp."""
    if known := known_sha256(file):
        return known
    note, digest, total = _note(file), hashlib.sha256(), file.stat().st_size
    with file.open("rb") as stream:
        while block := stream.read(4 * MB):
            job.check()
            digest.update(block)
            if (done := stream.tell()) < total:
                job.progress = Progress(msg("Reading the weights"), done, total, in_bytes=True)
    write_atomically(note, digest.hexdigest().encode())
    return digest.hexdigest()


def content_digest(files: Iterable[Path], job: Job) -> str:
    """Changes only if their content does, wherever they lie. Each is read once for each stamp."""
    return name_for(*(sha256(file, job) for file in files if file.exists()))


def forget_sha256(file: Path) -> None:
    """For a file that may have decayed under an unchanged stamp."""
    _note(file).unlink(missing_ok=True)
