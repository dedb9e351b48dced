"""Who is using this machine's engines, across threads and Abreast processes.

Each user leaves a file named after its process. A file whose process is gone counts for
nothing, so a kill leaves nothing held.

A speed test is `alone` with the engines, and those who are `sharing` wait until it ends. A
`guest` cannot wait that long, so the test opens a gap for its guests between two rounds.
"""

import os
import random
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from common.errors import UserError
from common.i18n import msg
from common.jobs import POLL_S, Job, Progress

LONGEST_GAP_S = 5  # After that a gap takes no more guests, so that the test gets on.
GUEST_POLL_S = 0.5  # Seldom, as a full queue of guests would take CPU time from a timed round.

_guest_teams: set[str] = set()  # Those of this process that have been let in.
_gaps_by_team: dict[str, int] = {}  # How many each team of this process has opened while alone.


class NoGap(UserError):
    """A speed test kept the machine for as long as a guest would wait."""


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


def sharing(job: Job) -> AbstractContextManager[None]:
    """Leave to load and use local engines. It waits while another team is `alone`."""
    return nullcontext() if job.team in _guest_teams else _admitted("share", job)


@contextmanager
def guest(job: Job, at_most_s: float) -> Iterator[None]:
    """Like `sharing`, but it waits only for a gap between a speed test's rounds."""
    deadline = time.monotonic() + at_most_s
    with ExitStack() as stay:
        with _announced("waiting", job):  # It lasts until the guest is in, so no gap misses it.
            while True:
                stay.enter_context(_announced("guest", job))
                if _is_open_to_guests():
                    break
                stay.close()
                _wait_for_a_gap(job, deadline)
        _guest_teams.add(job.team)
        stay.callback(_guest_teams.discard, job.team)
        yield


def _wait_for_a_gap(job: Job, deadline: float) -> None:
    while not _is_open_to_guests():
        if time.monotonic() >= deadline:
            raise NoGap("A speed test has this machine to itself. Try again later.")
        job.pause(GUEST_POLL_S)


def _is_open_to_guests() -> bool:
    def teams(kind: str) -> set[str]:
        return {file.name.split(".")[1] for file in _others(kind, team="")}

    return teams("alone") <= teams("gap")


def let_guests_in(job: Job) -> int:
    """Between two rounds of a team that is `alone`, waits while any guests are served.

    It returns how many gaps the team has opened so far.
    """
    if job.team in _gaps_by_team and any(_others("waiting", job.team)):
        _gaps_by_team[job.team] += 1
        job.report(msg("Pausing between rounds, to answer requests to the API"))
        closes_at = time.monotonic() + LONGEST_GAP_S
        with _announced("gap", job):
            while time.monotonic() < closes_at and _has_guests(job):
                job.pause()
        _wait_for_guests(job)
    return _gaps_by_team.get(job.team, 0)


def _has_guests(job: Job) -> bool:
    return any(_others("waiting", job.team)) or any(_others("guest", job.team))


def _wait_for_guests(job: Job) -> None:
    while any(_others("guest", job.team)):
        job.pause()


@contextmanager
def alone(job: Job) -> Iterator[None]:
    """All local engines for this team only, once those who are `sharing` have finished."""
    with _admitted("alone", job):
        waiting = msg("Waiting for other replies and downloads on this machine to finish")
        with _announced("gap", job):  # A download may take long, and nothing is timed yet.
            while any(_others("share", job.team)):
                job.report(waiting)
                job.pause()
        if any(_others("guest", job.team)):
            job.report(waiting)
            _wait_for_guests(job)
        _gaps_by_team[job.team] = 0
        try:
            yield
        finally:
            _gaps_by_team.pop(job.team, None)


@contextmanager
def working(job: Job) -> Iterator[Work]:
    """Mark the block as work on the CPU. Jobs of one team do not contend with each other."""
    with _announced("work", job) as file:
        for other in _others("work", job.team):
            _mark(other)
            _mark(file)
        yield Work(file)
