"""What a change of settings would cost: a reload, and memory against what is free."""

from bisect import bisect_left
from dataclasses import dataclass, field

from access.roles import User
from backends.contract import Backend
from backends.kinds import BACKENDS
from backends.preview import Preview
from backends.registry import Registry
from backends.variant import load_keys
from catalog.fields import FIELDS, differing, label_of
from catalog.schema import Catalog, Entry
from catalog.settings import Engine, limits
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import size_text
from compare.previews import Previews

SIZES = ("context_length", "max_batch")


@dataclass(frozen=True)
class Cost:
    """Of one model that would reload."""

    model: str
    text: Message
    fits: bool = True
    refused: bool = False
    largest: dict[str, int] = field(default_factory=dict)  # The values that would fit.

    @property
    def refusal(self) -> Message:
        return msg("{model} would not fit. {reason}", model=self.model, reason=self.text)


def previewed_as(old: Catalog, new: Catalog, model: str) -> Entry:
    """Engine settings do not change what a model's files say, so no hub is asked again."""
    return new.models[model].model_copy(update={"engine": old.models[model].engine})


def costs(old: Catalog, new: Catalog, previews: Previews) -> list[Cost]:
    pairs = [(old.models[model], new.models[model]) for model in new.models if model in old.models]
    reloading = [(a, b) for a, b in pairs if load_keys(a) != load_keys(b)]
    alone = len(reloading) == 1
    return [_cost(a, b, previews.get(previewed_as(old, new, a.id)), alone) for a, b in reloading]


def refusal(old: Catalog, new: Catalog, previews: Previews) -> Message | None:
    reasons = [cost.refusal for cost in costs(old, new, previews) if cost.refused]
    return joined(*reasons) if reasons else None


def require_fit_if_larger(old: Entry, new: Entry, registry: Registry) -> None:
    """It reads only this machine's files. A model still to be fetched is checked at that time."""
    larger = any(getattr(new.engine, key) > getattr(old.engine, key) for key in SIZES)
    if larger and (backend := BACKENDS[new.backend](new)).local and _is_here(backend):
        cost = _cost(old, new, registry.preview(new, Job()), alone=True)
        if cost.refused:
            raise UserError(cost.refusal)


def _is_here(backend: Backend) -> bool:
    try:
        return backend.present()
    except (UserError, OSError):  # Then it cannot be loaded either.
        return False


def _cost(old: Entry, new: Entry, seen: Preview | None, alone: bool) -> Cost:
    if seen is None:
        return Cost(new.name, msg("Finding out what this model needs…"))
    if not seen.inspected:
        return Cost(new.name, msg("Its memory is not known, as its files cannot be read."))
    if not (needed := _peak(seen, new.engine)):
        return Cost(new.name, seen.summary())
    text = msg(
        "Needs up to {needed} of memory, when every request fills the context ({free} free).",
        needed=size_text(needed),
        free=size_text(seen.free_memory),
    )
    if needed <= seen.free_memory:
        return Cost(new.name, text)
    largest = largest_fitting(seen, old.engine, new.engine)
    remedies = [
        msg("{setting} can be {most} at most.", setting=label_of(key), most=most)
        for key, most in largest.items()
    ]
    text = joined(text, *remedies or [msg("That does not fit this machine.")])
    # A step towards fitting is let through, and a model that nobody has fetched holds up no others.
    worse, matters = needed > _peak(seen, old.engine), alone or not seen.footprint.download
    return Cost(new.name, text, fits=False, refused=worse and matters, largest=largest)


def _peak(seen: Preview, engine: Engine) -> int:
    return seen.unloaded.memory_with(engine, engine.max_batch)


def largest_fitting(seen: Preview, old: Engine, new: Engine) -> dict[str, int]:
    """Each with the other as proposed. The ones that were raised, where lowering them will do."""

    def largest(key: str) -> int | None:
        def too_large(value: int) -> bool:
            return _peak(seen, new.model_copy(update={key: value})) > seen.free_memory

        values = range(limits(FIELDS[key])[0], getattr(new, key))
        fitting = bisect_left(values, True, key=too_large)
        return values[fitting - 1] if fitting else None

    possible = {key: most for key in SIZES if (most := largest(key))}
    raised = {key: most for key, most in possible.items() if getattr(new, key) > getattr(old, key)}
    return raised or possible


def require_may_run(user: User, saved: Entry, changed: Entry, registry: Registry) -> None:
    """A member changes only members' settings, and not so that the model outgrows the memory."""
    if not user.admin:
        user.require_may_change(differing(saved.given(), changed.given()))
        require_fit_if_larger(saved, changed, registry)
