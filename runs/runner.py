"""Long work in the background. It belongs to the process, so it outlives a closed tab."""

import threading
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

from access.roles import User
from common.errors import UserError, explain
from common.i18n import Message
from common.jobs import Cancelled, Job
from history.evaluations import Evaluation
from history.speed_tests import SpeedTest, Status

Result = TypeVar("Result", bound=SpeedTest | Evaluation)
R = TypeVar("R", bound="Run[Any]")


class Run(ABC, Generic[Result]):
    """A kind of run says how it measures and saves. Its status and its job are handled here."""

    busy: ClassVar[Message]  # The refusal while another of its kind is running.

    def __init__(self, result: Result) -> None:
        self.result, self.job = result, Job(result.id, result.owner)

    @abstractmethod
    def measure(self, job: Job) -> Status: ...

    @abstractmethod
    def save(self) -> None: ...

    def work(self, job: Job) -> None:
        try:
            try:
                self.result.status = self.measure(job)
            except Cancelled:
                self.result.status = "cancelled"
            except Exception as error:
                self.result.status, self.result.problem = "failed", explain(error)
            self.save()
        except (UserError, OSError) as error:
            self.result.status, self.result.problem = "failed", explain(error)

    def cancel(self, user: User) -> None:
        user.require_control(self.result.owner)
        self.job.cancel()


class Runner:
    """It runs one of each kind at a time."""

    def __init__(self) -> None:
        self.latest: dict[type, Any] = {}  # By kind. It may hold what the history could not.
        self._starting = threading.Lock()

    def running(self, kind: type[R]) -> R | None:
        run: R | None = self.latest.get(kind)
        return run if run and not run.job.finished else None

    def start(self, run: R) -> R:
        with self._starting:
            if self.running(type(run)):
                raise UserError(run.busy)
            run.save()
            self.latest[type(run)] = run
            run.job.start(run.work)
        return run

    def close(self) -> None:
        """Each gets a moment to store what it has."""
        for run in list(self.latest.values()):
            run.job.cancel()
            run.job.wait(timeout=3)
