"""Who is using this machine's engines, across threads and Abreast processes.

Each user leaves a file named after its process. A file whose process is gone counts for
nothing, so a kill leaves nothing held.
"""

import os
import random
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from common.i18n import msg
from common.jobs import POLL_S, Job, Progress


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


def _started(pid: int) -> int | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return round((process.create_time() - psutil.boot_time()) * 100)
    except psutil.Error:
        return None


def this_process() -> str:
    """A name that no later process with the same id shares."""
    return _name_of(os.getpid())


@cache
def _name_of(pid: int) -> str:
    return f"{pid}_{_started(pid)}"


def is_running(process: str) -> bool:
    if process == this_process():  # Asked for every pair of requests at work.
        return True
    pid, started = map(int, process.split("_"))
    found = _started(pid)
    return found is not None and abs(found - started) <= 1


def _others(kind: str, team: str) -> Iterator[Path]:
    for file in _folder().glob(f"{kind}.*.*_*.*"):
        _, owner, process, _ = file.name.split(".")
        if owner == team:
            continue
        if is_running(process):
            yield file
        else:
            with suppress(OSError):
                file.unlink()


def forget_the_dead() -> None:
    with suppress(OSError):  # Whatever needs the folder will say so.
        list(_others("*", team=""))


def _mark(file: Path) -> None:
    with suppress(OSError):  # Its work has just ended.
        descriptor = os.open(file, os.O_WRONLY | getattr(os, "O_NOFOLLOW", 0))
        os.ftruncate(descriptor, 1)
        os.close(descriptor)


@contextmanager
def _announced(kind: str, job: Job) -> Iterator[Path]:
    file = _folder() / f"{kind}.{job.team}.{this_process()}.{uuid.uuid4().hex}"
    file.touch(exist_ok=False)
    try:
        file.chmod(0o666)
        yield file
    finally:
        file.unlink(missing_ok=True)


@contextmanager
def _admitted(kind: str, job: Job) -> Iterator[None]:
    """Announce first and look second, so that of two who race, at least one sees the other."""
    while True:
        with _announced(kind, job):
            if not any(_others("alone", job.team)):
                yield
                return
        while any(_others("alone", job.team)):
            step = msg("Waiting: a speed test has this machine to itself until it ends")
            job.progress = Progress(step, queued=True)
            job.pause(5 * POLL_S)
        job.pause(random.uniform(0, POLL_S))


def held_by_a_speed_test() -> bool:
    return any(_others("alone", team=""))


def sharing(job: Job) -> AbstractContextManager[None]:
    """Leave to load and use local engines. It waits while another team is `alone`."""
    return _admitted("share", job)


@contextmanager
def alone(job: Job) -> Iterator[None]:
    """All local engines for this team only, once those who are `sharing` have finished."""
    with _admitted("alone", job):
        while any(_others("share", job.team)):
            job.report(msg("Waiting for other replies and downloads on this machine to finish"))
            job.pause()
        yield


@contextmanager
def working(job: Job) -> Iterator[Work]:
    """Mark the block as work on the CPU. Jobs of one team do not contend with each other."""
    with _announced("work", job) as file:
        for other in _others("work", job.team):
            _mark(other)
            _mark(file)
        yield Work(file)
