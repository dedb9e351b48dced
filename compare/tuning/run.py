"""A tuning at work: the search, and then the second measurement of its finalists.

The search depends only on the costs that it is given. So a resumed tuning runs it again from the
start, and gives it the stored rounds in order before it measures any new one.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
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
from compare.tuning import obstacles
from compare.tuning.outcome import cost_of, peak_memory_mb
from compare.tuning.plan import STORED_TUNING_PLAN, TuningPlan
from compare.tuning.search import in_alternating_order, search
from compare.tuning.stages import STAGES, Stage
from compare.variants import variant_id_for
from history.run_variants import TriedVariant
from history.speed_tests import Round, Status, Tuning
from runs.runner import Run

SEARCHING_SHARE = 0.6  # Of the time. The rest is for measuring the finalists again.
FEWEST_FINAL_ROUNDS, MOST_FINAL_ROUNDS = 4, 9


def can_resume(stored: Tuning, entry: Entry) -> bool:
    """Whether the tuning broke off, and its rounds still hold for the entry and the machine."""
    broke_off = stored.status not in ("finished", "running")
    return broke_off and stored.starting_speed_key == Variant.of(entry).speed_key()


class TuningRun(Run[Tuning]):
    """Measures the rounds that the search asks for, and stores each as soon as it is timed."""

    busy = msg("A model is being tuned. Wait for it, or cancel it.")

    def __init__(self, tests: SpeedTests, entry: Entry, stored: Tuning) -> None:
        super().__init__(stored)
        self.plan = TuningPlan.of(stored)
        self._store = tests.store
        self._registry = tests.registry
        self._entry = entry
        self._current = Variant.of(entry)  # It changes if the entry's backend falls back.
        self._step = STAGES[0].title
        self._timed: dict[str, TimedVariant] = {}  # Those that have been loaded, by variant id.
        self._rounds_asked_for = Counter[str]()  # By the search, for each variant id.

    @classmethod
    def new(cls, tests: SpeedTests, entry: Entry, plan: TuningPlan, owner: str) -> "TuningRun":
        """Returns a new tuning of the entry, for the runner to start."""
        current = Variant.of(entry)
        obstacles.require_tunable(current, plan)
        stored = Tuning(
            owner,
            STORED_TUNING_PLAN.dump_python(plan, mode="json"),
            environment.hardware(),
            environment.versions(),
            models={},
            starting_speed_key=current.speed_key(),
        )
        return cls(tests, entry, stored)

    @classmethod
    def resumed(cls, tests: SpeedTests, entry: Entry, stored: Tuning, user: User) -> "TuningRun":
        """Returns a run that goes on with a tuning that broke off."""
        user.require_control(stored.owner)
        if not can_resume(stored, entry):
            raise UserError("The model's settings or the machine have changed since. Tune it anew.")
        stored.status = "running"
        stored.problem = None
        stored.process = activity.this_process()
        return cls(tests, entry, stored)

    def save(self) -> None:
        self._store.save(self.result)

    def measure(self, job: Job) -> Status:
        download = partial(self._registry.fetch, job=job)
        self._current, _ = self._registry.fallbacks.attempt(Variant.of(self._entry), download)
        # The key depends on the weights' files, which may only now be here.
        self.result.starting_speed_key = Variant.of(self._entry).speed_key()
        with ExitStack() as held:
            held.enter_context(activity.alone(job))
            held.callback(self._release_engines)
            with suppress(UserError):  # A worker's peak memory would include its earlier work.
                self._registry.unload(self._current)
            current_id = self._find_or_add({})
            if not self.result.rounds_of(current_id):  # It is timed even if time is short.
                self._measure_round(current_id, job)
            stages = [partial(self._rivals, stage) for stage in STAGES]
            finalist_ids = search(current_id, stages, partial(self._next_cost, job=job))
            self._measure_again([current_id, *finalist_ids], job)
        return "finished"

    # The variants that are tried.

    def _variant_with(self, changes: Changes) -> Variant:
        """Returns the entry with these changes, on the current backend unless they name one."""
        variant = changed(self._entry, changes)
        return variant if "backend" in changes else Variant(variant.entry, self._current.backend)

    def _find_or_add(self, changes: Changes) -> str:
        """Returns the id of the variant with these changes, and adds it to the run if it is new."""
        for variant_id, tried in self.result.models.items():
            if tried.changes == changes:
                return variant_id
        variant = self._variant_with(changes)
        variant_id = variant_id_for(self._entry.id, len(self.result.models) + 1)
        tried = TriedVariant(
            model=self._entry.id,
            label=label_for(self._entry, changes),
            backend=variant.backend,
            changes=changes,
            engine=variant.engine,
        )
        self.result.models = {**self.result.models, variant_id: tried}
        obstacle = obstacles.precision_obstacle(variant, self._current, self.plan)
        if obstacle:
            self._skip(variant_id, obstacle)
        return variant_id

    def _skip(self, variant_id: str, reason: Message) -> None:
        self.result.models[variant_id].skipped = reason
        self.save()

    # What the search asks for.

    def _rivals(self, stage: Stage, best_id: str) -> Iterator[str]:
        """Begins a stage, and yields the ids of the variants that it races against the best."""
        self._step = stage.title
        self._release_engines(keep=[best_id])
        best_changes = self.result.models[best_id].changes
        for further_changes in stage.changes_to_try(self._variant_with(best_changes), self.plan):
            variant_id = self._find_or_add(best_changes | further_changes)
            # One that was skipped after some rounds did race, and must again on resuming.
            if not self.result.models[variant_id].skipped or self.result.rounds_of(variant_id):
                yield variant_id

    def _next_cost(self, variant_id: str, job: Job) -> float | None:
        """Returns the cost of the variant's next round, or None if it is out of the race."""
        round_ = self._next_search_round(variant_id, job)
        if round_ is None:
            return None
        memory = peak_memory_mb(round_) * MB
        if self.plan.max_memory_gb and memory > self.plan.max_memory_gb * GB:
            tried = self.result.models[variant_id]
            tried.over_limit = True
            if tried.changes:  # The current settings stay, for the others to be compared with.
                self._skip(variant_id, obstacles.over_memory_limit(memory))
            return None
        return cost_of(round_, self.plan.goal)

    def _next_search_round(self, variant_id: str, job: Job) -> Round | None:
        """Returns the variant's next stored round, or else measures one if there is time."""
        tried = self.result.models[variant_id]
        rounds = self.result.rounds_of(variant_id)
        stored_search_rounds = rounds[: tried.search_rounds]
        number = self._rounds_asked_for[variant_id]
        self._rounds_asked_for[variant_id] += 1
        if number < len(stored_search_rounds):
            return stored_search_rounds[number]
        if tried.skipped:
            return None
        if self._finalist_ids() or self._spent_s() > SEARCHING_SHARE * self.plan.seconds:
            if not rounds:
                self._skip(variant_id, msg("The time was up before its turn."))
            return None
        return self._measure_round(variant_id, job)

    def _spent_s(self) -> float:
        return sum(map(wall_s, self.result.rounds))

    # The second measurement.

    def _finalist_ids(self) -> list[str]:
        """Lists the variants to measure again, the current one first, or none during the search."""
        return [variant_id for variant_id, tried in self.result.models.items() if tried.is_finalist]

    def _measure_again(self, picked_ids: list[str], job: Job) -> None:
        """Measures the current variant and the finalists in turn, until each has its rounds."""
        self._step = msg("Measuring the finalists again")
        self._release_engines(keep=picked_ids)
        if not self._finalist_ids():  # A resumed tuning may have them already.
            self._mark_as_finalists(picked_ids)
        finalist_ids = self._finalist_ids()
        for number in range(self.result.models[finalist_ids[0]].final_rounds or 0):
            for variant_id in in_alternating_order(finalist_ids, number):
                tried = self.result.models[variant_id]
                already_measured = self.result.rounds_of(variant_id)[tried.search_rounds :]
                if len(already_measured) <= number and not tried.skipped:
                    self._measure_round(variant_id, job)

    def _mark_as_finalists(self, variant_ids: list[str]) -> None:
        """Ends the search. The number of rounds is fixed now, before any of them is seen."""
        final_rounds = self._rounds_that_fit(variant_ids) if len(variant_ids) > 1 else 1
        for variant_id in variant_ids:
            tried = self.result.models[variant_id]
            tried.search_rounds = len(self.result.rounds_of(variant_id))
            tried.final_rounds = final_rounds

    def _rounds_that_fit(self, variant_ids: list[str]) -> int:
        """Returns how many rounds of each of these variants fit into the time that is left."""
        latest_rounds = [self.result.rounds_of(variant_id)[-1] for variant_id in variant_ids]
        one_of_each_s = sum(map(wall_s, latest_rounds)) or 1
        fitting = int((self.plan.seconds - self._spent_s()) / one_of_each_s)
        return min(max(fitting, FEWEST_FINAL_ROUNDS), MOST_FINAL_ROUNDS)

    # The engines.

    def _measure_round(self, variant_id: str, job: Job) -> Round | None:
        """Times and stores one round. A variant that fails is skipped, with the reason.

        If the current settings fail, the whole tuning does, as nothing can be compared with them.
        """
        tried = self.result.models[variant_id]
        try:
            if variant_id not in self._timed:
                self._timed[variant_id] = self._load(variant_id, job)
            timed = self._timed[variant_id]
            timed.get_ready(self.plan.workload, job)
            step = joined(msg("{step}:", step=self._step), msg("{text}", text=tried.label))
            job.progress = Progress(step, self._spent_s(), self.plan.seconds, counts_itself=True)
            round_ = timed.round(self.plan.workload, job)
            for record in round_.records:
                if record.error:
                    raise UserError(record.error)
        except UserError as error:
            if not tried.changes:
                raise
            self._skip(variant_id, error.message)
            return None
        self.result.rounds.append(round_)
        self.save()
        return round_

    def _load(self, variant_id: str, job: Job) -> TimedVariant:
        """Loads a variant for the first time, and notes its faithfulness and the copies made."""
        tried = self.result.models[variant_id]
        variant = self._variant_with(tried.changes)
        preview = self._registry.preview(variant.entry, job)
        obstacle = obstacles.loading_obstacle(variant, preview, self.plan)
        if obstacle:
            raise UserError(obstacle)
        folders_before = {copy.folder for copy in preview.unloaded.stored()}
        backend = self._registry.load(variant, job).backend
        tried.agreement = backend.agreement()
        if not tried.converted_folders:  # On resuming, the copies are there already.
            tried.converted_folders = [
                str(copy.folder) for copy in backend.stored() if copy.folder not in folders_before
            ]
        return TimedVariant(
            variant_id,
            variant,
            SpeedEstimate(),
            self._registry,
            seed=len(self.result.rounds),
            shared_tokens=self.plan.shared_tokens,
        )

    def _release_engines(self, keep: Collection[str] = ()) -> None:
        for variant_id, timed in self._timed.items():
            if variant_id not in keep:
                self._registry.release(timed.entry)
