"""A speed test at work: its variants take turns, round by round."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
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
from common.jobs import Job, Progress
from compare.speed.estimate import SpeedEstimate, estimate
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.speed.rounds import TimedVariant
from compare.variants import labelled
from compare.wording import duration_text, workload_text
from history.records import LOCAL_OWNER, Record
from history.speed_tests import SpeedTest, SpeedTestStore, Status, Workload
from runs.runner import Run, Runner

# A browser on this machine needs the CPU to draw charts, so a watched test pauses for that.
DRAW_EVERY_S = 10
WATCHED_FOR_S = 3


class SpeedRun(Run[SpeedTest]):
    busy = msg("A speed test is running. Wait for it, or cancel it.")

    def __init__(
        self,
        tests: "SpeedTests",
        plan: Plan,
        variants: list[Variant],
        owner: str,
        shared_tokens: int = 0,
    ) -> None:
        self._tests, self._plan, self._shared_tokens = tests, plan, shared_tokens
        labels = labelled(variants)
        self._variants = dict(zip(labels, variants, strict=True))
        models = {k: {"label": labels[k], "backend": v.backend} for k, v in self._variants.items()}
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
        registry, grid, everyone = self._tests.registry, self._plan.grid, []
        for variant_id, variant in self._variants.items():
            cost = self._tests.estimate(variant.entry, grid, registry.preview(variant.entry, job))
            everyone.append(
                TimedVariant(
                    variant_id, variant, cost, registry, self._plan.seed, self._shared_tokens
                )
            )
        for timed in everyone:  # Before the lock, as others may chat meanwhile.
            timed.download(job)
        with ExitStack() as held:
            if any(timed.variant.kind.local for timed in everyone):
                held.enter_context(activity.alone(job))
            if self.result.kind == "speed_test":  # An evaluation goes on with the engine.
                for timed in everyone:
                    held.callback(registry.release, timed.entry)
            groups = _fitting_together(everyone, registry.capacity())
            countdown = _Countdown([turn for group in groups for turn in _turns(group, grid)])
            for group in groups:
                for timed in group:
                    timed.get_ready(grid.workloads[0], job)
                for variant_id, label in labelled([timed.variant for timed in everyone]).items():
                    self.result.models[variant_id]["label"] = label  # Some may have fallen back.
                for timed, workload in _turns(group, grid):
                    timed.get_ready(workload, job)
                    facts = self.result.models[timed.id]
                    job.progress = countdown.progress(facts["label"], workload)
                    self._let_pages_draw(job)
                    started = perf_counter()
                    self.result.rounds.append(timed.round(workload, job))
                    countdown.count(timed, workload, perf_counter() - started)
                    facts |= timed.facts
                    self.save()
        return "finished"

    def _let_pages_draw(self, job: Job) -> None:
        first_pair = self._rounds_shown < len(self._variants) == len(self.result.rounds)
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


def _fitting_together(everyone: list[TimedVariant], capacity: int) -> list[list[TimedVariant]]:
    """Groups that can stay loaded side by side, and so take turns round by round."""
    groups: list[list[TimedVariant]] = []
    for timed in everyone:
        fitting = (g for g in groups if sum(t.estimate.memory for t in (*g, timed)) <= capacity)
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(timed)
    return groups


def _turns(group: list[TimedVariant], grid: Grid) -> Iterator[tuple[TimedVariant, Workload]]:
    """They alternate, and another goes first each time, so that drift hits all alike."""
    for number in range(grid.rounds):
        first = number % len(group)
        for workload in grid.workloads:
            for timed in group[first:] + group[:first]:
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

    def progress(self, label: str, workload: Workload) -> Progress:
        correction = self._taken_s / self._estimated_s if self._estimated_s else 1
        step = msg(
            "Step {step} of {steps}. {model}: {workload}. About {time} left",
            step=self._done + 1,
            steps=self._total,
            model=label,
            workload=workload_text(workload),
            time=duration_text(self._left_s * correction),
        )
        return Progress(step, self._done, self._total, counts_itself=True)


class SpeedTests:
    """The stored speed tests, and the latest of this process."""

    def __init__(self, registry: Registry, store: SpeedTestStore, runner: Runner) -> None:
        self.registry, self.store, self._runner = registry, store, runner

    def estimate(self, entry: Entry, grid: Grid, preview: Preview) -> SpeedEstimate:
        earlier: list[Record] = []
        with suppress(UserError):  # An unusable history must not stop a test.
            earlier = self.store.solo_records(entry.id, limit=12)
        return estimate(entry, grid, preview, earlier, bool(self.registry.loaded(entry)))

    def prepare(self, plan: Plan, catalog: Catalog, owner: str = LOCAL_OWNER) -> SpeedRun:
        return SpeedRun(self, plan, list(map(Variant.of, plan.entries(catalog))), owner)

    def get(self, run_id: str) -> SpeedTest | None:
        last: SpeedRun | None = self._runner.latest.get(SpeedRun)
        return last.watch() if last and last.result.id == run_id else self.store.get(run_id)

    def delete(self, test: SpeedTest, user: User = AT_THE_MACHINE) -> None:
        user.require_control(test.owner)
        if test.status == "running":
            raise UserError("This test is still running. Cancel it first.")
        self.store.delete(test.id)
        if (last := self._runner.latest.get(SpeedRun)) and last.result.id == test.id:
            del self._runner.latest[SpeedRun]
