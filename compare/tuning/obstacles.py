"""Why a model cannot be tuned, or why one of its variants is not worth trying."""

from backends.preview import Preview
from backends.variant import Variant
from catalog.precisions import precision_name
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.units import GB, size_text
from compare.alternatives import bits_of
from compare.speed.estimate import estimate
from compare.tuning.plan import TuningPlan

SURELY_TOO_LARGE = 1.2  # Weights of this many times the memory limit are not even loaded.


def require_tunable(current: Variant, plan: TuningPlan) -> None:
    """Refuses a model that runs on a server, or whose context is too short for the plan."""
    entry = current.entry
    if not current.kind.local:
        raise UserError(
            "{model} runs on a server, whose settings Abreast cannot change.", model=entry.name
        )
    if plan.grid.context_length > entry.engine.context_length:
        raise UserError(
            "{model} is set to hold {has} tokens, and these questions and answers need {needed}. "
            "Raise its context length in Settings, or choose shorter ones.",
            model=entry.name,
            has=entry.engine.context_length,
            needed=plan.grid.context_length,
        )


def precision_obstacle(variant: Variant, current: Variant, plan: TuningPlan) -> Message | None:
    """Says why a variant is ruled out, if it keeps fewer bits than the plan allows.

    As many bits as the current variant keeps are always allowed.
    """
    if bits_of(variant.precision) >= min(plan.bits, bits_of(current.precision)):
        return None
    name = precision_name(variant.precision or "")
    return msg("{precision} changes the answers more than you accept.", precision=name)


def loading_obstacle(variant: Variant, preview: Preview, plan: TuningPlan) -> Message | None:
    """Says why the variant is not worth loading, if its preview shows a reason."""
    would_fall_back = preview.inspected and preview.variant.backend != variant.backend
    if would_fall_back:
        return joined(*preview.variant.obstacles)
    problem = estimate(variant.entry, plan.grid, preview, [], loaded=False).problem
    if problem:
        return problem
    # That estimate is for full contexts. Against the user's limit, only the weights are sure.
    weights_size = preview.footprint.converted
    if plan.max_memory_gb and weights_size > SURELY_TOO_LARGE * plan.max_memory_gb * GB:
        return over_memory_limit(weights_size)
    return None


def over_memory_limit(size: float) -> Message:
    return msg(
        "It takes {size} of memory, which is more than you allow.", size=size_text(round(size))
    )
