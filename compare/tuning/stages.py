"""What each stage of the search changes, and what trying the engines will take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from backends.host import machine
from backends.preview import Preview
from backends.variant import Variant
from catalog.precisions import precision_name
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.units import GB, size_text
from compare.alternatives import Changes, bits_of, changed, engines_for
from compare.speed.estimate import estimate
from compare.tuning.plan import TuningPlan
from compare.wording import duration_text


def require_tunable(current: Variant, plan: TuningPlan) -> None:
    entry = current.entry
    if not current.kind.local:
        raise UserError(
            "{model} runs on a server, whose settings Abreast cannot change.", model=entry.name
        )
    if plan.grid.context_length > entry.engine.context_length:
        raise UserError(
            "{model} holds {has} tokens (context_length), and this workload needs {needed}. "
            "Raise that in Settings, or choose shorter lengths.",
            model=entry.name,
            has=entry.engine.context_length,
            needed=plan.grid.context_length,
        )


def _threads(best: Variant, plan: TuningPlan) -> Iterator[Changes]:
    usual = machine.placement(best.entry.engine.model_copy(update={"threads": "auto"}))
    counts = {usual.threads, len(usual.cpus), usual.threads // 2, 3 * usual.threads // 4}
    if "threads" in best.kind.honours and plan.goal != "memory":
        yield from ({"threads": count} for count in sorted(counts - {0, best.engine["threads"]}))


def _batch(best: Variant, plan: TuningPlan) -> Iterator[Changes]:
    """Places beyond the number of users stay empty, and can only take memory."""
    has = best.engine.get("max_batch", plan.users)
    sizes = {plan.users, max(1, plan.users // 2)} - {
        has if plan.goal == "memory" else min(has, plan.users)
    }
    if "max_batch" in best.kind.honours:
        yield from ({"max_batch": size} for size in sorted(sizes, reverse=True))


def _speculation(best: Variant, plan: TuningPlan) -> Iterator[Changes]:
    if "speculation" in best.kind.honours and plan.goal != "memory":
        yield {"speculation": "none" if best.engine["speculation"] == "lookup" else "lookup"}


Stage = Callable[[Variant, TuningPlan], Iterator[Changes]]
STAGES: list[tuple[Message, Stage]] = [
    (msg("Trying engines and precisions"), lambda best, _: iter(engines_for(best))),
    (msg("Trying numbers of threads"), _threads),
    (msg("Trying how many to answer at a time"), _batch),
    (msg("Trying guessing ahead"), _speculation),
]


def too_changed(variant: Variant, current: Variant, plan: TuningPlan) -> Message | None:
    if bits_of(variant.precision) >= min(plan.bits, bits_of(current.precision)):
        return None
    name = precision_name(variant.precision or "")
    return msg("{precision} changes the answers more than you accept.", precision=name)


def obstacle(variant: Variant, seen: Preview, plan: TuningPlan) -> Message | None:
    """Why it is not worth loading."""
    if seen.inspected and seen.variant.backend != variant.backend:
        return joined(*seen.variant.obstacles)
    cost = estimate(variant.entry, plan.grid, seen, [], loaded=False)
    # That estimate is for full contexts. Against the user's limit, only the weights are sure.
    if (
        not cost.problem
        and plan.max_memory_gb
        and seen.footprint.converted > 1.2 * plan.max_memory_gb * GB
    ):
        return too_large(seen.footprint.converted)
    return cost.problem


def too_large(size: float) -> Message:
    return msg(
        "It takes {size} of memory, which is more than you allow.", size=size_text(round(size))
    )


@dataclass(frozen=True)
class Outlook:
    engines: int
    disk: int
    download: int
    seconds: float

    def describe(self) -> Message:
        said = msg(
            "Engines and precisions to try: {count}. Measuring takes up to {time}, and loading "
            "and converting come on top.",
            count=self.engines,
            time=duration_text(self.seconds),
        )
        disk = msg("The converted copies take {size} of disk.", size=size_text(self.disk))
        download = msg("Downloading {size} comes on top.", size=size_text(self.download))
        return joined(said, *[disk] * bool(self.disk), *[download] * bool(self.download))


def outlook(
    current: Variant, plan: TuningPlan, preview_of: Callable[[Variant], Preview | None]
) -> Outlook | None:
    """None while a preview is still being found."""
    others = (changed(current.entry, changes) for changes in engines_for(current))
    tried = [current, *(one for one in others if not too_changed(one, current, plan))]
    previews = [(variant, seen) for variant in tried if (seen := preview_of(variant))]
    if len(previews) < len(tried):
        return None
    usable = [seen.footprint for one, seen in previews if not obstacle(one, seen, plan)]
    disk = sum(sum(one.disk.values()) - one.download for one in usable)
    download = max((one.download for one in usable), default=0)
    return Outlook(len(usable), disk, download, 60 * plan.minutes)
