"""Long work in the background. It belongs to the process, so it outlives a closed tab."""

import threading
from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, Generic, TypeVar

from access.roles import User
from common.errors import UserError, explain
from common.i18n import Message
from common.jobs import Cancelled, Job
from history.evaluations import EvaluationHeader
from history.speed_tests import SpeedTest, Status
from history.visibility import SEEN_AT_THE_MACHINE, Visibility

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
        cancel(self.job, user)


def cancel(job: Job, user: User) -> None:
    """Cancels a run's job, if the user started it or is an admin."""
    user.require_control(job.owner)
    job.cancel()


class Runner:
    """Runs one run of each kind at a time, and hands out only the runs that its user may see."""

    def __init__(self) -> None:
        # The last run of each kind. It may hold figures that the history had no room for.
        self._latest: dict[type, Any] = {}
        self._starting = threading.Lock()
        self._visibility = SEEN_AT_THE_MACHINE

    def limited_to(self, visibility: Visibility) -> "Runner":
        """Returns the same runner as another user sees it."""
        view = copy(self)
        view._visibility = visibility
        return view

    def latest(self, kind: type[SomeRun]) -> SomeRun | None:
        """Returns the last run of that kind, at work or not."""
        run: SomeRun | None = self._latest.get(kind)
        return run if run and self._may_see(run) else None

    def running(self, kind: type[SomeRun]) -> SomeRun | None:
        """Returns the run of that kind that is at work, if there is one."""
        run = self.latest(kind)
        return run if run and not run.job.finished else None

    def job_at_work(self, kind: type[SomeRun]) -> Job | None:
        """Returns the job of the run at work, even of a private one, as it holds only progress."""
        run: SomeRun | None = self._latest.get(kind)
        return run.job if run and not run.job.finished else None

    def set_shared(self, evaluation_id: str, shared: bool) -> None:
        """Tells a run that is held here that it has been shared, or is no longer."""
        for run in list(self._latest.values()):
            if run.result.id == evaluation_id:
                run.result.shared = shared

    def forget(self, kind: type[SomeRun]) -> None:
        del self._latest[kind]

    def _may_see(self, run: Run[Any]) -> bool:
        return self._visibility.may_see(run.result.owner, run.result.shared)

    def is_making(self, result_type: type) -> bool:
        """Returns whether a run with that type of result is at work."""
        runs = list(self._latest.values())
        return any(isinstance(run.result, result_type) and not run.job.finished for run in runs)

    def start(self, run: SomeRun) -> SomeRun:
        """Stores the run and starts it in the background, unless one of its kind is at work."""
        with self._starting:
            if self.job_at_work(type(run)):
                raise UserError(run.busy)
            run.save()
            self._latest[type(run)] = run
            run.job.start(run.work)
        return run

    def close(self) -> None:
        """Cancels every run, and gives each a moment to store what it has."""
        for run in list(self._latest.values()):
            run.job.cancel()
            run.job.wait(timeout=3)
