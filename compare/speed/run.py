"""A speed test at work: its models take turns, round by round."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from time import perf_counter

from access.roles import AT_THE_MACHINE, User
from backends.host import activity, environment
from backends.host.other_load import wait_for_quiet
from backends.kinds import BACKENDS
from backends.registry import Registry
from catalog.schema import Catalog, Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job, Progress
from compare.previews import Outlook, outlook_of
from compare.runner import Run, Runner
from compare.speed.estimate import SpeedEstimate, estimate, fitting_together
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.speed.rounds import TimedVariant
from compare.wording import duration_text, workload_text
from history.records import LOCAL_OWNER, Record
from history.speed_tests import SpeedTest, SpeedTestStore, Status, Workload

# A browser on this machine needs the CPU to draw charts, so a watched test pauses for that.
DRAW_EVERY_S = 10
WATCHED_FOR_S = 3


class SpeedRun(Run[SpeedTest]):
    busy = msg("A speed test is running. Wait for it, or cancel it.")

    def __init__(
        self, tests: "SpeedTests", plan: Plan, entries: list[Entry], owner: str = LOCAL_OWNER
    ) -> None:
        self._tests, self._plan, self._entries = tests, plan, entries
        models = {entry.id: {"label": entry.name, "backend": entry.backend} for entry in entries}
        machine, versions = environment.hardware(), environment.versions()
        super().__init__(SpeedTest(owner, asdict(plan), machine, versions, models))
        self._rounds_shown = 0
        self._shown_at = self._watched_at = -float("inf")

    def watch(self) -> SpeedTest:
        """The run as a page should draw it now. It changes only while no round is timed."""
        self._watched_at = perf_counter()
        if self.job.finished:
            return self.result
        return replace(self.result, rounds=self.result.rounds[: self._rounds_shown])

    def measure(self, job: Job) -> Status:
        registry, grid = self._tests.registry, self._plan.grid
        outlooks = [(entry, outlook_of(registry, entry, job)) for entry in self._entries]
        estimates = [self._tests.estimate(entry, grid, outlook) for entry, outlook in outlooks]
        field = {f.entry.id: TimedVariant(f, registry, self._plan.seed) for f in estimates}
        for timed in field.values():  # Before the lock, as others may chat meanwhile.
            timed.download(job)
        local = any(BACKENDS[entry.backend].local for entry in self._entries)
        with activity.alone(job) if local else nullcontext():
            groups = fitting_together(estimates, registry.capacity())
            teams = [[field[model.entry.id] for model in group] for group in groups]
            countdown = _Countdown([turn for team in teams for turn in _turns(team, grid)])
            for team in teams:
                for timed in team:
                    timed.get_ready(grid.workloads[0], job)
                for timed, workload in _turns(team, grid):
                    timed.get_ready(workload, job)
                    job.progress = countdown.progress(timed, workload)
                    self._let_pages_draw(job)
                    started = perf_counter()
                    self.result.rounds.append(timed.round(workload, job))
                    countdown.count(timed, workload, perf_counter() - started)
                    self.result.models[timed.entry.id] |= timed.facts
                    self.save()
        return "finished"

    def _let_pages_draw(self, job: Job) -> None:
        first_pair = self._rounds_shown < len(self._entries) == len(self.result.rounds)
        if first_pair or perf_counter() - self._shown_at > DRAW_EVERY_S:
            self._rounds_shown = len(self.result.rounds)
            if perf_counter() - self._watched_at < WATCHED_FOR_S:
                wait_for_quiet(job, lasting_s=0.6, at_most_s=6)
            self._shown_at = perf_counter()

    def save(self) -> None:
        try:
            self._tests.store.save(self.result)
        except (UserError, OSError) as error:
            unsaved = msg("Not all of this test was saved. Export it to keep it.")
            self.result.problem = joined(unsaved, explain(error))


def _turns(team: list[TimedVariant], grid: Grid) -> Iterator[tuple[TimedVariant, Workload]]:
    """The models alternate, and another goes first each time, so that drift hits all alike."""
    for number in range(grid.rounds):
        first = number % len(team)
        for workload in grid.workloads:
            for timed in team[first:] + team[:first]:
                yield timed, workload


class _Countdown:
    """The estimate for the rounds to come, corrected by how the earlier ones went."""

    def __init__(self, turns: list[tuple[TimedVariant, Workload]]) -> None:
        self._total, self._done = len(turns), 0
        self._left_s = sum(who.estimate.pace.seconds(workload) for who, workload in turns)
        self._estimated_s = self._taken_s = 0.0

    def count(self, who: TimedVariant, workload: Workload, taken_s: float) -> None:
        estimated_s = who.estimate.pace.seconds(workload)
        self._done, self._left_s = self._done + 1, self._left_s - estimated_s
        self._estimated_s, self._taken_s = self._estimated_s + estimated_s, self._taken_s + taken_s

    def progress(self, who: TimedVariant, workload: Workload) -> Progress:
        correction = self._taken_s / self._estimated_s if self._estimated_s else 1
        step = msg(
            "Step {step} of {steps}. {model}: {workload}. About {time} left",
            step=self._done + 1,
            steps=self._total,
            model=who.entry.name,
            workload=workload_text(workload),
            time=duration_text(self._left_s * correction),
        )
        return Progress(step, self._done, self._total, counts_itself=True)


class SpeedTests:
    """The stored speed tests, and the latest of this process."""

    def __init__(self, registry: Registry, store: SpeedTestStore, runner: Runner) -> None:
        self.registry, self.store, self._runner = registry, store, runner

    def estimate(self, entry: Entry, grid: Grid, outlook: Outlook) -> SpeedEstimate:
        earlier: list[Record] = []
        with suppress(UserError):  # An unusable history must not stop a test.
            earlier = self.store.solo_records(entry.id, limit=12)
        return estimate(entry, grid, outlook, earlier, bool(self.registry.loaded(entry)))

    def prepare(self, plan: Plan, catalog: Catalog, owner: str = LOCAL_OWNER) -> SpeedRun:
        return SpeedRun(self, plan, plan.entries(catalog), owner)

    def get(self, run_id: str) -> SpeedTest | None:
        last: SpeedRun | None = self._runner.latest.get(SpeedRun)
        return last.watch() if last and last.result.id == run_id else self.store.get(run_id)

    def delete(self, test: SpeedTest, user: User = AT_THE_MACHINE) -> None:
        user.require_control(test.owner)
        if test.status == "running":
            raise UserError(msg("This test is still running. Cancel it first."))
        self.store.delete(test.id)
        if (last := self._runner.latest.get(SpeedRun)) and last.result.id == test.id:
            del self._runner.latest[SpeedRun]
