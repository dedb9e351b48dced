"""The engines that a model could run on, and the rule that picks one from their estimates."""

from collections.abc import Sequence
from dataclasses import dataclass

from backends.kinds import BACKENDS, FIRST_CHOICE
from backends.variant import Variant
from catalog.schema import Entry
from compare.alternatives import changed, engines_for
from runs.forcing import USUAL_PRECISION, cannot_force

# An estimate is rough. So another engine must need at most this share of the time, and less
# still where answers that are stored would have to be asked again.
SHARE_TO_CHANGE, SHARE_TO_CHANGE_MIDWAY = 0.75, 0.5
LEAST_GAIN_S = 5
FEWEST_PARAMETERS = 10**8  # A smaller model's pace says nothing of the engine's arithmetic.


@dataclass(frozen=True)
class Option:
    """One way to run a model in an evaluation, with what it would take."""

    variant: Variant
    setup_s: float  # To install, convert, check and load.
    work_s: float  # To answer all the rows, and for any speed test.
    memory: int = 0
    answered: float = 0  # The share of the rows whose answers are stored.
    sheet_s: float = 0  # To answer a sheet afterwards, which runs on the variant that was scored.

    @property
    def work_left_s(self) -> float:
        """A sheet that may never come is no reason to ask stored answers again."""
        return (1 - self.answered) * self.work_s + (0 if self.answered else self.sheet_s)

    @property
    def left_s(self) -> float:
        return self.setup_s + self.work_left_s if self.answered < 1 else 0


def best_of(options: Sequence[Option]) -> Option:
    """Returns the first option, unless another is clearly faster."""
    usual, *others = options
    share = SHARE_TO_CHANGE_MIDWAY if usual.answered else SHARE_TO_CHANGE
    faster = [
        option
        for option in others
        if option.left_s < share * usual.left_s
        and usual.work_left_s - option.work_left_s >= LEAST_GAIN_S
    ]
    return min(faster, key=lambda option: option.left_s, default=usual)


def within_memory(options: Sequence[Option], limit: float) -> Sequence[Option]:
    """Leaves out those that need more than the limit and have no answers, unless that is all."""
    return [option for option in options if option.memory <= limit or option.answered] or options


def leaves_the_engine_open(entry: Entry) -> bool:
    """Returns whether the entry has the default backend and no precision, so names no engine."""
    return entry.backend == FIRST_CHOICE and entry.engine.precision == "auto"


def other_entries(own: Variant) -> list[Entry]:
    """Returns the entry on each other engine at 8 bits, or at its own precision if it names one."""
    engines = engines_for(own)
    named = [one for one in engines if one["precision"] == own.entry.engine.precision]
    usual = [one for one in engines if one["precision"] == USUAL_PRECISION]
    return [changed(own.entry, changes).entry for changes in named or usual]


def engines_to_name(entries: Sequence[Entry]) -> list[str]:
    """Returns the backends that the user may name for these entries, in place of a pick."""
    movable = [entry for entry in entries if engines_for(Variant.of(entry))]
    return [
        name
        for name, kind in BACKENDS.items()
        if movable
        and kind.precisions
        and not kind.slow
        and not any(cannot_force(Variant(entry, name)) for entry in movable)
    ]


def on_engine(entry: Entry, backend: str) -> Entry:
    """Returns the entry on that backend. A server, or a ready-made file, stays as it is."""
    if entry.backend == backend or not engines_for(Variant.of(entry)):
        return entry
    precision = entry.engine.precision
    kept = precision if precision in BACKENDS[backend].precisions else "auto"
    return changed(entry, {"backend": backend, "precision": kept}).entry
