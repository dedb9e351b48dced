"""The stages of a tuning's search. Each lists the changes to try on the best variant so far."""

from collections.abc import Callable
from typing import NamedTuple

from backends.host import machine
from backends.variant import Variant
from common.i18n import Message, msg
from compare.alternatives import Changes, engines_for
from compare.tuning.plan import TuningPlan


class Stage(NamedTuple):
    title: Message  # Shown while it runs.
    changes_to_try: Callable[[Variant, TuningPlan], list[Changes]]


def _other_engines(best: Variant, plan: TuningPlan) -> list[Changes]:
    return engines_for(best)


def _other_thread_counts(best: Variant, plan: TuningPlan) -> list[Changes]:
    """Tries the usual number of threads, a half and three quarters of it, and one for each CPU."""
    if "threads" not in best.kind.honours or plan.goal == "memory":
        return []
    usual = machine.placement(best.entry.engine.model_copy(update={"threads": "auto"}))
    counts = {usual.threads, len(usual.cpus), usual.threads // 2, 3 * usual.threads // 4}
    return [{"threads": count} for count in sorted(counts - {0, best.engine["threads"]})]


def _other_batch_sizes(best: Variant, plan: TuningPlan) -> list[Changes]:
    """Tries answering all users at once, and half of them."""
    if "max_batch" not in best.kind.honours:
        return []
    current_size = best.engine.get("max_batch", plan.users)
    if plan.goal != "memory":  # A batch beyond the number of users takes memory, but no time.
        current_size = min(current_size, plan.users)
    sizes = {plan.users, max(1, plan.users // 2)} - {current_size}
    return [{"max_batch": size} for size in sorted(sizes, reverse=True)]


def _other_speculation(best: Variant, plan: TuningPlan) -> list[Changes]:
    """Tries guessing ahead if it is off, and not guessing if it is on."""
    if "speculation" not in best.kind.honours or plan.goal == "memory":
        return []
    return [{"speculation": "none" if best.engine["speculation"] == "lookup" else "lookup"}]


STAGES = (
    Stage(msg("Trying other ways of running it"), _other_engines),
    Stage(msg("Trying more or fewer cores"), _other_thread_counts),
    Stage(msg("Trying how many to answer at a time"), _other_batch_sizes),
    Stage(msg("Trying guessing ahead"), _other_speculation),
)
