"""Who is working on this machine's CPU, across threads and Abreast processes.

Each piece of work leaves a file named after its process. A file whose process is gone counts
for nothing, so a kill leaves nothing held.
"""

import os
import random
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from common.i18n import msg
from common.jobs import POLL_S, Job


@dataclass(frozen=True)
class Work:
    file: Path

    @property
    def contended(self) -> bool:
        """Whether other work has overlapped this so far."""
        return self.file.stat().st_size > 0


def _folder() -> Path:
    folder = Path(tempfile.gettempdir(), "abreast-activity")
    with suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o1777)  # Every account's Abreast shares the CPU.
    return folder


def _started(pid: int) -> int:
    """Tells a process from a later one with the same id. 0 when it is gone."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return 0
        return round((process.create_time() - psutil.boot_time()) * 100) + 1
    except psutil.Error:
        return 0


def _others(kind: str, team: str) -> Iterator[Path]:
    for file in _folder().glob(f"{kind}.*.*.*.*"):
        _, owner, pid, started, _ = file.name.split(".")
        if owner == team:
            continue
        if abs(_started(int(pid)) - int(started)) <= 1:
            yield file
        else:
            with suppress(OSError):
                file.unlink()


def _mark(file: Path) -> None:
    with suppress(OSError):  # Its work has just ended.
        descriptor = os.open(file, os.O_WRONLY | getattr(os, "O_NOFOLLOW", 0))
        os.ftruncate(descriptor, 1)
        os.close(descriptor)


@contextmanager
def _announced(kind: str, team: str, job: Job) -> Iterator[Path]:
    """Announce first and look second, so that of two who race, at least one sees the other."""
    pid = os.getpid()
    file = _folder() / f"{kind}.{team}.{pid}.{_started(pid)}.{uuid.uuid4().hex}"
    try:
        while True:
            file.touch(exist_ok=False)
            file.chmod(0o666)
            if not any(_others("alone", team)):
                break
            file.unlink()
            while any(_others("alone", team)):
                job.report(msg("Waiting: a speed test has this machine to itself until it ends."))
                job.pause()
            job.pause(random.uniform(0, POLL_S))
        yield file
    finally:
        file.unlink(missing_ok=True)


@contextmanager
def working(job: Job) -> Iterator[Work]:
    """Mark the block as work on the CPU. Jobs of one team do not contend with each other."""
    with _announced("work", job.team, job) as file:
        for other in _others("work", job.team):
            _mark(other)
            _mark(file)
        yield Work(file)
