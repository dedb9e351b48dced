"""Picks the engine on which each of an evaluation's models will be done soonest."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from assistants.prompts import TaskPrompts, wordings_of
from backends.preview import Preview
from backends.variant import Variant
from catalog.precisions import precision_name
from catalog.schema import Catalog, Entry
from common.i18n import Message, msg, tr
from common.jobs import Job
from common.units import GB
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.rows import Rows, guessed_answer_tokens, sample_of
from compare.evaluation.spec import EvaluationSpec
from compare.picking.options import (
    FEWEST_PARAMETERS,
    Option,
    best_of,
    leaves_the_engine_open,
    other_entries,
    within_memory,
)
from compare.picking.timing import time_engines
from compare.speed.estimate import Pace, first_use_s, loading_s
from compare.verdict.needs import ANSWER_TOKENS, ROUNDS
from compare.verdict.samples import first_rows_of
from runs.forcing import cannot_force

RUNS_LOOKED_AT = 30
# Questions with a long shared beginning are a job that a sheet is likely to follow. A few of them
# alone would never pay for converting the model to an engine that reads that beginning once.
ROWS_OF_A_LIKELY_SHEET = 1000

PreviewOf = Callable[[Entry], Preview | None]


class Pick(NamedTuple):
    spec: EvaluationSpec  # With its entries on the picked engines.
    line: Message | None = None  # It names them.
    is_known: bool = True  # Until every preview has been found, nothing is picked.


class _NotKnownYet(Exception):
    """A preview that the pick needs is still being found."""


class EnginePicker:
    """Picks for the entries that leave the engine open, or whose own cannot force the answer.

    A pick changes only an entry's backend and precision. It follows from what is stored, and from
    no clock, so it is the same each time that it is made.
    """

    def __init__(
        self,
        evaluations: Evaluations,
        asked: EvaluationSpec,
        catalog: Catalog,
        reuse: bool | None = True,
    ) -> None:
        """`reuse` is whether stored answers will be used. With None, an unfinished run's will."""
        self._asked = asked
        self._catalog = catalog
        self._passed_over: list[Entry] = []
        self._store = evaluations.store
        self._registry = evaluations.speed_tests.registry
        earlier = [
            run
            for run in self._store.evaluations.latest(RUNS_LOOKED_AT)
            if run.kind == "evaluation" and run.name == asked.questions.name
        ]
        is_resumed = bool(earlier) and earlier[0].status != "finished"
        self._reuses = is_resumed if reuse is None else reuse
        self._last_engines = {  # By model, for these questions.
            variant.model: (variant.runs_on, variant.precision)
            for run in reversed(earlier)
            for variant in run.variants
            if not variant.is_taught
        }

    def picked(self, preview_of: PreviewOf) -> Pick:
        entries, picks = [], []
        for entry in self._asked.entries:
            try:
                options = self._options(entry, preview_of)
            except _NotKnownYet:
                return Pick(self._asked, is_known=False)
            picks += [best_of(options).variant] if options else []
            entries.append(picks[-1].entry if options else entry)
        is_changed = tuple(entries) != self._asked.entries
        spec = replace(self._asked, entries=tuple(entries)) if is_changed else self._asked
        return Pick(spec, _line(picks, names_models=len(picks) < len(entries)))

    def settled(self, job: Job) -> EvaluationSpec:
        """Times the engines on this machine, if that is worth it and not yet done, and picks."""
        preview_of = partial(self._registry.preview, job=job)
        options = [self._options(entry, preview_of) for entry in self._asked.entries]
        minutes = self._asked.minutes if self._asked.takes_samples else None
        most_s = 60 * minutes if minutes else math.inf
        time_engines(list(filter(None, options)), self._catalog, self._registry, most_s, job)
        return self.picked(preview_of).spec

    def has_moved(self, entry: Entry) -> bool:
        """Returns whether the entry is on an engine that was picked, and is not its own."""
        return entry not in self._asked.everyone

    def in_place_of(self, failed: Entry, job: Job) -> Entry | None:
        """Passes over the engine that the entry was moved to, and returns any next best."""
        self._passed_over.append(failed)
        asked = next(entry for entry in self._asked.entries if entry.id == failed.id)
        options = self._options(asked, partial(self._registry.preview, job=job))
        return best_of(options).variant.entry if options else None

    def _options(self, entry: Entry, preview_of: PreviewOf) -> Sequence[Option]:
        """Returns those that can run, with the one that it ran on last, or its own, first."""
        if not self._is_open(entry):
            return []
        own = self._registry.fallbacks.expected(entry)
        entries = [entry, *other_entries(own)]
        previews = list(filter(None, map(preview_of, entries)))
        if len(previews) < len(entries):
            raise _NotKnownYet
        options = list(filter(None, map(self._option, entries, previews)))
        last = self._last_engines.get(entry.id)
        options.sort(key=lambda option: (option.variant.backend, option.variant.precision) != last)
        return within_memory(options, (self._asked.needs.memory_gb or math.inf) * GB)

    def _is_open(self, entry: Entry) -> bool:
        """Returns whether the entry's engine may be picked.

        The same weights on two engines are there to be compared, so neither is moved.
        """
        if entry.learned is not None:  # A taught model has one engine.
            return False
        prompted = (other for other in self._asked.entries if other.learned is None)
        others = [other for other in prompted if other is not entry]
        if any(other.id == entry.id for other in others):
            return False
        if cannot_force(self._registry.fallbacks.expected(entry)):
            return True
        same_weights = (other for other in others if other.source == entry.source)
        return all(map(leaves_the_engine_open, (entry, *same_weights)))

    def _option(self, entry: Entry, preview: Preview) -> Option | None:
        """Returns what the entry would take, or None if it cannot run."""
        # A preview may be that of an entry with other sampling settings, and be a little old.
        variant = Variant(entry, preview.variant.backend)
        runs_on = {variant.backend, self._registry.fallbacks.expected(entry).backend}
        falls_back = runs_on != {entry.backend}
        has_failed = falls_back or entry in self._passed_over
        if cannot_force(variant) or (has_failed and self.has_moved(entry)):
            return None
        answered = self._share_answered(variant) if preview.inspected else 0
        if preview.problem and answered < 1:
            return None
        setup_s = first_use_s(preview) + loading_s(entry, preview)
        work_s, sheet_s = self._work_and_sheet_s(entry, preview)
        return Option(variant, setup_s, work_s, preview.footprint.peak_memory, answered, sheet_s)

    def _work_and_sheet_s(self, entry: Entry, preview: Preview) -> tuple[float, float]:
        """Estimates the evaluation's own work, and that of any sheet that is likely to follow."""
        parameters, needs = preview.footprint.parameters, self._asked.needs
        if parameters < FEWEST_PARAMETERS:  # No guess holds for it, so it is not moved for speed.
            return 0, 0
        pace = Pace.expected(preview.variant, parameters)
        rows_by_wording = self._rows_by_wording(entry)
        work_s = sum(rows.seconds(preview, pace) for rows in rows_by_wording)
        longest = max(rows_by_wording, key=lambda rows: rows.shared_tokens)
        if needs.timed:
            timed = replace(longest, count=ROUNDS * needs.users, answer_tokens=ANSWER_TOKENS)
            work_s += timed.seconds_in_batches(needs.users, preview.variant, pace)
        sheet = replace(longest, count=ROWS_OF_A_LIKELY_SHEET if longest.shared_tokens else 0)
        return work_s, sheet.seconds(preview, pace)

    def _rows_by_wording(self, entry: Entry) -> list[Rows]:
        task, cases = self._asked.task, self._asked.cases
        answer_tokens = guessed_answer_tokens(entry, task, cases)
        by_wording = (
            TaskPrompts(task, [wording], cases, entry.system_prompt)
            for wording in wordings_of(task)
        )
        return [Rows.like(prompts, len(prompts), answer_tokens) for prompts in by_wording]

    def _share_answered(self, variant: Variant) -> float:
        if not self._reuses:
            return 0
        task, system_prompt = self._asked.task, variant.entry.system_prompt
        cases = self._asked.cases
        if self._asked.minutes:  # Every sample has these.
            cases = tuple(cases[row] for row in first_rows_of(cases))
        prompts = TaskPrompts(task, wordings_of(task), cases, system_prompt)
        keys = {prompt.key(self._asked.seed) for prompt in sample_of(prompts)}
        return len(self._store.answers.find(variant.answer_key(), keys, 0, None)) / len(keys)


def _line(picks: Sequence[Variant], names_models: bool) -> Message | None:
    """Names the picked engines, and the models too unless all are on the same one."""
    models_by_engine = defaultdict(list)
    for variant in picks:
        precision = precision_name(variant.precision or "auto")
        engine = tr("{precision} on {backend}", precision=precision, backend=variant.backend)
        models_by_engine[engine].append(variant.entry.name)
    if not models_by_engine:
        return None
    engines = list(models_by_engine)
    if names_models or len(engines) > 1:
        engines = [
            tr("{model} ({notes})", model=engine, notes=", ".join(models))
            for engine, models in models_by_engine.items()
        ]
    return msg("Picked for these questions on this machine: {engine}.", engine="; ".join(engines))
