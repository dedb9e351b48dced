"""Tuning at work. It is stored as a speed test, and goes on from the rounds that it has."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial

from access.roles import User
from backends.host import activity, environment
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from common.units import GB, MB
from compare.alternatives import Changes, changed, label_for
from compare.speed.cells import wall_s
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from compare.speed.run import SpeedTests
from compare.tuning import stages
from compare.tuning.outcome import cost_of
from compare.tuning.plan import TuningPlan
from compare.tuning.search import search
from compare.variants import NUMBER_SIGN
from history.speed_tests import Round, SpeedTest, Status
from runs.runner import Run

SEARCHING_SHARE = 0.6  # Of the time. The rest is for measuring the finalists again.
FEWEST_FINAL_ROUNDS, MOST_FINAL_ROUNDS = 4, 9


class TuningRun(Run[SpeedTest]):
    busy = msg("A model is being tuned. Wait for it, or cancel it.")

    def __init__(self, tests: SpeedTests, entry: Entry, stored: SpeedTest) -> None:
        super().__init__(stored)
        self._tests, self._registry, self._entry = tests, tests.registry, entry
        self.plan = TuningPlan.from_json(stored.plan)
        self._timed: dict[str, TimedVariant] = {}
        self._taken = Counter[str]()  # By variant, the rounds that the search has been given.
        self._step = stages.STAGES[0][0]

    @classmethod
    def new(cls, tests: SpeedTests, entry: Entry, plan: TuningPlan, owner: str) -> "TuningRun":
        stages.require_tunable(Variant.of(entry), plan)
        stored = plan.to_json() | {"settings": Variant.of(entry).speed_key()}
        facts = environment.hardware(), environment.versions()
        return cls(tests, entry, SpeedTest(owner, stored, *facts, models={}, kind="tuning"))

    @classmethod
    def resumed(cls, tests: SpeedTests, entry: Entry, stored: SpeedTest, user: User) -> "TuningRun":
        user.require_control(stored.owner)
        if not can_go_on(stored, entry):
            raise UserError("The model's settings or the machine have changed since. Tune it anew.")
        stored.status, stored.problem, stored.process = "running", None, activity.this_process()
        return cls(tests, entry, stored)

    def save(self) -> None:
        self._tests.store.save(self.result)

    def measure(self, job: Job) -> Status:
        self._current, _ = self._registry.fallbacks.attempt(
            Variant.of(self._entry), partial(self._fetch, job)
        )
        self.result.plan["settings"] = Variant.of(self._entry).speed_key()  # With the weights here.
        with ExitStack() as held:
            held.enter_context(activity.alone(job))
            held.callback(self._release)
            with suppress(UserError):  # A worker's peak memory would include its earlier work.
                self._registry.unload(self._current)
            current = self._id_for({})
            rivals = [partial(self._rivals, *stage) for stage in stages.STAGES]
            self._next_round(current, job, must=True)
            self._taken.clear()
            finalists = search(current, rivals, partial(self._cost, job))
            self._measure_again([current, *finalists], job)
        return "finished"

    def _fetch(self, job: Job, variant: Variant) -> None:
        self._registry.fetch(variant, job)

    def _id_for(self, changes: Changes) -> str:
        models = self.result.models
        if known := next(
            (id_ for id_, facts in models.items() if facts["changes"] == changes), None
        ):
            return known
        variant = self._variant(changes)
        id_ = self._entry.id + (f"{NUMBER_SIGN}{len(models) + 1}" if models else "")
        facts = {"label": label_for(self._entry, changes), "changes": changes}
        self.result.models = models | {
            id_: facts | {"backend": variant.backend, "engine": variant.engine}
        }
        if refusal := stages.too_changed(variant, self._current, self.plan):
            self._skip(id_, refusal)
        return id_

    def _variant(self, changes: Changes) -> Variant:
        own = Variant(changed(self._entry, changes).entry, self._current.backend)
        return changed(self._entry, changes) if "backend" in changes else own

    def _rivals(self, step: Message, stage: stages.Stage, best: str) -> Iterator[str]:
        self._step, changes = step, self.result.models[best]["changes"]
        self._release(best)
        for more in stage(self._variant(changes), self.plan):
            id_ = self._id_for(changes | more)
            if "skipped" not in self.result.models[id_] or self._rounds_of(id_):
                yield id_

    def _skip(self, id_: str, reason: Message) -> None:
        self.result.models[id_]["skipped"] = reason.to_json()
        self.save()

    def _rounds_of(self, id_: str) -> list[Round]:
        return [one for one in self.result.rounds if one.variant == id_]

    def _spent_s(self) -> float:
        return sum(map(wall_s, self.result.rounds))

    def _cost(self, job: Job, id_: str) -> float | None:
        one = self._next_round(id_, job)
        return cost_of(one, self.plan.goal) if one and not self._over_limit(id_, one) else None

    def _over_limit(self, id_: str, one: Round) -> bool:
        peak = max(record.peak_rss_mb or 0 for record in one.records) * MB
        if over := bool(self.plan.max_memory_gb and peak > self.plan.max_memory_gb * GB):
            self.result.models[id_]["over_limit"] = True
            if self.result.models[id_]["changes"]:
                self._skip(id_, stages.too_large(peak))
        return over

    def _next_round(self, id_: str, job: Job, must: bool = False) -> Round | None:
        """A stored one while there are any, so that a resumed search takes the same path."""
        facts, own = self.result.models[id_], self._rounds_of(id_)
        self._taken[id_] += 1
        if len(own[: facts.get("searched")]) >= self._taken[id_]:
            return own[self._taken[id_] - 1]
        is_over = any("searched" in other for other in self.result.models.values())
        if not must and (is_over or self._spent_s() > SEARCHING_SHARE * 60 * self.plan.minutes):
            if not own and "skipped" not in facts:
                self._skip(id_, msg("The time was up before its turn."))
            return None
        return None if "skipped" in facts else self._round(id_, job)

    def _round(self, id_: str, job: Job) -> Round | None:
        """The current settings have to run. Any other variant is skipped, with the reason."""
        facts, workload = self.result.models[id_], self.plan.workload
        try:
            timed = self._ready(id_, job)
            step = joined(msg("{step}:", step=self._step), msg("{text}", text=facts["label"]))
            job.progress = Progress(
                step, self._spent_s(), 60 * self.plan.minutes, counts_itself=True
            )
            one = timed.round(workload, job)
            if error := next((record.error for record in one.records if record.error), None):
                raise UserError(error)
        except UserError as error:
            if not facts["changes"]:
                raise
            self._skip(id_, error.message)
            return None
        self.result.rounds.append(one)
        self.save()
        return one

    def _ready(self, id_: str, job: Job) -> TimedVariant:
        facts = self.result.models[id_]
        variant = self._variant(facts["changes"])
        if id_ not in self._timed:
            seen = self._registry.preview(variant.entry, job)
            if problem := stages.obstacle(variant, seen, self.plan):
                raise UserError(problem)
            before = {stored.folder for stored in seen.unloaded.stored()}
            backend = self._registry.load(variant, job).backend
            made = [
                str(stored.folder) for stored in backend.stored() if stored.folder not in before
            ]
            same = backend.agreement()
            facts |= {"made": facts.get("made") or made, "agreement": same and asdict(same)}
            self._timed[id_] = TimedVariant(
                id_,
                variant,
                SpeedEstimate(),
                self._registry,
                len(self.result.rounds),
                self.plan.shared_tokens,
            )
        self._timed[id_].get_ready(self.plan.workload, job)
        return self._timed[id_]

    def _measure_again(self, finalists: list[str], job: Job) -> None:
        """In turn, for a number of rounds that is settled before any of them is seen."""
        models, self._step = self.result.models, msg("Measuring the finalists again")
        self._release(*finalists)
        if "final" not in models[finalists[0]]:
            counts = Counter(one.variant for one in self.result.rounds)
            last = {one.variant: wall_s(one) for one in self.result.rounds}
            fit = (60 * self.plan.minutes - self._spent_s()) / (
                sum(map(last.__getitem__, finalists)) or 1
            )
            for id_ in finalists:
                rounds = min(max(int(fit), FEWEST_FINAL_ROUNDS), MOST_FINAL_ROUNDS)
                models[id_] |= {"searched": counts[id_], "final": rounds if finalists[1:] else 1}
        finalists = [id_ for id_, facts in models.items() if "final" in facts]
        for number in range(models[finalists[0]]["final"]):
            for id_ in finalists[:: -1 if number % 2 else 1]:
                has = (
                    sum(one.variant == id_ for one in self.result.rounds) - models[id_]["searched"]
                )
                if has <= number and "skipped" not in models[id_]:
                    self._round(id_, job)

    def _release(self, *needed: str) -> None:
        for id_, timed in self._timed.items():
            if id_ not in needed:
                self._registry.release(timed.entry)


def can_go_on(stored: SpeedTest, entry: Entry) -> bool:
    is_unfinished = stored.status not in ("finished", "running")
    return is_unfinished and stored.plan["settings"] == Variant.of(entry).speed_key()
