"""Long work in the background. It belongs to the process, so it outlives a closed tab."""

import threading
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

from access.roles import User
from common.errors import UserError, explain
from common.i18n import Message
from common.jobs import Cancelled, Job
from history.evaluations import EvaluationHeader
from history.speed_tests import SpeedTest, Status

Result = TypeVar("Result", bound=SpeedTest | EvaluationHeader)
SomeRun = TypeVar("SomeRun", bound="Run[Any]")


class Run(ABC, Generic[Result]):
    """A kind of run says how it measures and saves. Its status and its job are handled here."""

    busy: ClassVar[Message]  # The refusal while another of its kind is running.

    def __init__(self, result: Result) -> None:
        self.result, self.job = result, Job(result.id, result.owner)

    @abstractmethod
    def measure(self, job: Job) -> Status:
        """Does the work, and returns the status that it ended with."""

    @abstractmethod
    def save(self) -> None:
        """Stores the result as it is so far."""

    def work(self, job: Job) -> None:
        """Measures and saves. A cancel or a failure becomes the result's status."""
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
    """Runs one run of each kind at a time."""

    def __init__(self) -> None:
        # The last run of each kind. It may hold figures that the history had no room for.
        self.latest: dict[type, Any] = {}
        self._starting = threading.Lock()

    def running(self, kind: type[SomeRun]) -> SomeRun | None:
        """Returns the run of that kind that is at work, if there is one."""
        run: SomeRun | None = self.latest.get(kind)
        return run if run and not run.job.finished else None

    def is_making(self, result_type: type) -> bool:
        """Returns whether a run with that type of result is at work."""
        runs = list(self.latest.values())
        return any(isinstance(run.result, result_type) and not run.job.finished for run in runs)

    def start(self, run: SomeRun) -> SomeRun:
        """Stores the run and starts it in the background, unless one of its kind is at work."""
        with self._starting:
            if self.running(type(run)):
                raise UserError(run.busy)
            run.save()
            self.latest[type(run)] = run
            run.job.start(run.work)
        return run

    def close(self) -> None:
        """Cancels every run, and gives each a moment to store what it has."""
        for run in list(self.latest.values()):
            run.job.cancel()
            run.job.wait(timeout=3)
