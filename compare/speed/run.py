"""A speed test at work: its variants take turns, round by round."""

import math
from contextlib import ExitStack, suppress
from dataclasses import replace
from time import perf_counter

from access.roles import AT_THE_MACHINE, User
from backends.host import activity, environment
from backends.host.other_load import wait_for_quiet
from backends.preview import Preview
from backends.registry import Registry
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job
from compare.speed.estimate import SpeedEstimate, estimate
from compare.speed.grid import Grid
from compare.speed.plan import STORED_PLAN, Plan
from compare.speed.rounds import TimedVariant
from compare.speed.schedule import Countdown, groups_that_fit, planned_rounds
from compare.variants import labelled
from history.records import LOCAL_OWNER, Record
from history.run_variants import MeasuredVariant
from history.speed_tests import SpeedTest, SpeedTestStore, Status, Workload
from runs.runner import Run, Runner

# A browser on this machine needs the CPU to draw charts, so a watched test pauses for that.
DRAW_EVERY_S = 10
WATCHED_FOR_S = 3
EARLIER_REQUESTS = 12  # How many of a model's timed requests an estimate learns from.


class SpeedRun(Run[SpeedTest]):
    """Carries out a plan, and stores each round as soon as it has been timed."""

    busy = msg("A speed test is running. Wait for it, or cancel it.")

    def __init__(
        self,
        tests: "SpeedTests",
        plan: Plan,
        variants: list[Variant],
        owner: str,
        shared_tokens: int = 0,
    ) -> None:
        self._tests = tests
        self._plan = plan
        self._shared_tokens = shared_tokens or plan.grid.shared_tokens
        labels = labelled(variants)
        self._variants = dict(zip(labels, variants, strict=True))
        self._rounds_shown = 0
        self._shown_at = self._watched_at = -math.inf
        models = {
            variant_id: MeasuredVariant(
                model=variant.entry.id, label=labels[variant_id], backend=variant.backend
            )
            for variant_id, variant in self._variants.items()
        }
        stored_plan = STORED_PLAN.dump_python(plan, mode="json")
        super().__init__(
            SpeedTest(owner, stored_plan, environment.hardware(), environment.versions(), models)
        )

    def watch(self) -> SpeedTest:
        """Returns the run as a page should draw it, which changes only while no round is timed."""
        self._watched_at = perf_counter()
        if self.job.finished:
            return self.result
        return replace(self.result, rounds=self.result.rounds[: self._rounds_shown])

    def measure(self, job: Job) -> Status:
        registry = self._tests.registry
        all_timed = [self._timed_variant(variant_id, job) for variant_id in self._variants]
        for timed in all_timed:  # Before the machine is locked, as others may chat meanwhile.
            timed.download(job)
        with ExitStack() as held:
            if any(timed.variant.kind.local for timed in all_timed):
                held.enter_context(activity.alone(job))
            if self.result.kind == "speed_test":  # An evaluation still needs the engine.
                for timed in all_timed:
                    held.callback(registry.release, timed.entry)
            self._run_rounds(all_timed, job)
        return "finished"

    def save(self) -> None:
        """Stores the run. If that fails the test goes on, as it can still be exported."""
        try:
            self._tests.store.save(self.result)
        except (UserError, OSError) as error:
            unsaved = msg("Not all of this test was saved. Export it to keep it.")
            self.result.problem = joined(unsaved, explain(error))

    def _timed_variant(self, variant_id: str, job: Job) -> TimedVariant:
        registry, variant = self._tests.registry, self._variants[variant_id]
        preview = registry.preview(variant.entry, job)
        expected = self._tests.estimate(variant.entry, self._plan.grid, preview)
        seed = self._plan.seed
        return TimedVariant(variant_id, variant, expected, registry, seed, self._shared_tokens)

    def _run_rounds(self, all_timed: list[TimedVariant], job: Job) -> None:
        grid = self._plan.grid
        groups = groups_that_fit(all_timed, self._tests.registry.capacity())
        schedules = [planned_rounds(group, grid) for group in groups]
        countdown = Countdown([planned for schedule in schedules for planned in schedule])
        for group, schedule in zip(groups, schedules, strict=True):
            for timed in group:
                self._get_ready(timed, grid.workloads[0], job)
            # Loading may have made some fall back, which changes what tells them apart.
            labels = labelled([timed.variant for timed in all_timed])
            for variant_id, label in labels.items():
                self.result.models[variant_id].label = label
            for planned in schedule:
                timed, workload = planned.timed, planned.workload
                self._get_ready(timed, workload, job)
                job.progress = countdown.progress(labels[timed.id], workload)
                self._let_pages_draw(job)
                started_at = perf_counter()
                self.result.rounds.append(timed.round(workload, job))
                countdown.count(planned, perf_counter() - started_at)
                described = timed.described(labels[timed.id])
                self.result.models = {**self.result.models, timed.id: described}
                self.save()

    def _get_ready(self, timed: TimedVariant, workload: Workload, job: Job) -> None:
        grid = self._plan.grid
        was_cold = timed.get_ready(workload, job)
        if was_cold and grid.shared_tokens:
            # Each place in a batch may have to read the shared beginning once, which is not timed.
            timed.round(grid.workloads[-1], job)

    def _let_pages_draw(self, job: Job) -> None:
        """Now and then, shows pages the new rounds, and waits while a browser draws them."""
        each_has_one_round = len(self.result.rounds) == len(self._variants)
        has_first_rounds_to_show = each_has_one_round and self._rounds_shown < len(self._variants)
        if has_first_rounds_to_show or perf_counter() - self._shown_at > DRAW_EVERY_S:
            self._rounds_shown = len(self.result.rounds)
            if perf_counter() - self._watched_at < WATCHED_FOR_S:
                wait_for_quiet(job, lasting_s=0.6, at_most_s=6)
            self._shown_at = perf_counter()


class SpeedTests:
    """Prepares, finds and deletes speed tests: the stored ones, and the latest of this process."""

    def __init__(self, registry: Registry, store: SpeedTestStore, runner: Runner) -> None:
        self.registry = registry
        self.store = store
        self._runner = runner

    def estimate(self, entry: Entry, grid: Grid, preview: Preview) -> SpeedEstimate:
        """Estimates a test of the entry, with what the history knows of its pace."""
        earlier: list[Record] = []
        with suppress(UserError):  # An unusable history must not stop a test.
            earlier = self.store.solo_records(entry.id, limit=EARLIER_REQUESTS)
        return estimate(entry, grid, preview, earlier, loaded=bool(self.registry.loaded(entry)))

    def prepare(self, plan: Plan, catalog: Catalog, owner: str = LOCAL_OWNER) -> SpeedRun:
        """Returns a run of the plan, for the runner to start."""
        variants = [Variant.of(entry) for entry in plan.entries(catalog)]
        return SpeedRun(self, plan, variants, owner)

    def get(self, run_id: str) -> SpeedTest | None:
        """Returns a test with its rounds, even if it is still running or could not be saved."""
        run = self._run_in_memory(run_id)
        return run.watch() if run else self.store.get(run_id)

    def delete(self, test: SpeedTest, user: User = AT_THE_MACHINE) -> None:
        user.require_control(test.owner)
        if test.status == "running":
            raise UserError("This test is still running. Cancel it first.")
        self.store.delete(test.id)
        if self._run_in_memory(test.id):
            self._runner.forget(SpeedRun)

    def _run_in_memory(self, run_id: str) -> SpeedRun | None:
        latest = self._runner.latest(SpeedRun)
        return latest if latest and latest.result.id == run_id else None
