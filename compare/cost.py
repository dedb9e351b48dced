"""What a change of settings would cost: a reload, and memory against what is free."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace

from access.roles import User
from backends.contract import Backend
from backends.kinds import BACKENDS
from backends.preview import Preview
from backends.registry import Registry
from backends.variant import Variant, load_keys, with_its_precision
from catalog.fields import FIELDS, differing, label_of
from catalog.schema import Catalog, Entry
from catalog.settings import EngineSettings, limits
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import size_text
from compare.previews import Previews

MEMORY_SETTINGS = ("context_length", "max_batch")  # Raising one of these takes more memory.
BACKEND_SETTINGS = {"precision", "device"}  # One of these may hand a model to another backend.


@dataclass(frozen=True)
class Cost:
    """What the change means for one model that would reload."""

    model: str  # Its name.
    text: Message
    fits: bool = True
    refused: bool = False  # A change that does not fit may get only a warning.
    largest: dict[str, int] = field(default_factory=dict)  # By setting, the most that would fit.
    engine_change: Message | None = None  # Set if another backend would run it.

    @property
    def refusal(self) -> Message:
        return msg("{model} would not fit. {reason}", model=self.model, reason=self.text)


def previewed_as(old: Catalog, new: Catalog, model: str) -> Entry:
    """Returns the entry to preview: the new one, with its old engine settings.

    Those do not change what its files say, so no hub need be asked again. Only `BACKEND_SETTINGS`
    keep their new values, as they decide which backend is previewed.
    """
    entry = new.models[model]
    deciding = entry.engine.model_dump(include=BACKEND_SETTINGS)
    return entry.model_copy(update={"engine": old.models[model].engine.model_copy(update=deciding)})


def costs(old: Catalog, new: Catalog, previews: Previews) -> list[Cost]:
    """Returns the cost for each model that would reload if the catalogue were changed so."""
    reloading = [
        model
        for model, entry in new.models.items()
        if model in old.models and load_keys(entry) != load_keys(old.models[model])
    ]
    found = []
    for model in reloading:
        was, entry = old.models[model], new.models[model]
        before, after = previews.get(was), previews.get(previewed_as(old, new, model))
        cost = _cost(was, entry, before, after, is_only_reload=len(reloading) == 1)
        engine_change = _engine_change(
            expected_variant(was, before), expected_variant(entry, after)
        )
        found.append(replace(cost, engine_change=engine_change))
    return found


def expected_variant(entry: Entry, preview: Preview | None) -> Variant:
    """Returns what will run the entry: as previewed or, failing that, as its precision implies."""
    return preview.variant if preview and preview.inspected else with_its_precision(entry)


def _engine_change(old: Variant, new: Variant) -> Message | None:
    if old.backend == new.backend:
        return None
    change = msg("Its engine changes from {old} to {new}.", old=old.backend, new=new.backend)
    return joined(change, *new.obstacles)


def refusal(old: Catalog, new: Catalog, previews: Previews) -> Message | None:
    """Returns why the new catalogue may not be saved, or None if it may."""
    reasons = [cost.refusal for cost in costs(old, new, previews) if cost.refused]
    return joined(*reasons) if reasons else None


def require_may_run(user: User, saved: Entry, changed: Entry, registry: Registry) -> None:
    """Raises if a member has changed an admin's setting, or made the model outgrow the memory."""
    if not user.admin:
        user.require_may_change(differing(saved.given(), changed.given()))
        require_fit_if_larger(saved, changed, registry)


def require_fit_if_larger(old: Entry, new: Entry, registry: Registry) -> None:
    """Raises `UserError` if a larger context or batch would not fit into memory.

    It reads only this machine's files. A model that is still to be fetched is checked then.
    """
    if not any(getattr(new.engine, key) > getattr(old.engine, key) for key in MEMORY_SETTINGS):
        return
    backend = BACKENDS[new.backend](new)
    if backend.local and _has_its_files(backend):
        before, after = (registry.preview(entry, Job()) for entry in (old, new))
        cost = _cost(old, new, before, after, is_only_reload=True)
        if cost.refused:
            raise UserError(cost.refusal)


def _has_its_files(backend: Backend) -> bool:
    try:
        return backend.present()
    except (UserError, OSError):  # Then it cannot be loaded either.
        return False


def _cost(
    old: Entry,
    new: Entry,
    old_preview: Preview | None,
    preview: Preview | None,
    is_only_reload: bool,
) -> Cost:
    if preview is None:
        return Cost(new.name, msg("Finding out what this model needs…"))
    if not preview.inspected:
        return Cost(new.name, msg("Its memory is not known, as its files cannot be read."))
    needed = _peak_memory(preview, new.engine)
    if not needed:
        return Cost(new.name, preview.summary())
    text = msg(
        "Needs up to {needed} of memory, when every request fills the context ({free} free).",
        needed=size_text(needed),
        free=size_text(preview.free_memory),
    )
    if needed <= preview.free_memory:
        return Cost(new.name, text)
    largest = largest_fitting(preview, old.engine, new.engine)
    remedies = [
        msg("{setting} can be {most} at most.", setting=label_of(key), most=most)
        for key, most in largest.items()
    ]
    text = joined(text, *(remedies or [msg("That does not fit this machine.")]))
    # A step towards fitting is let through, and a model that nobody has fetched holds up no others.
    before = old_preview if old_preview and old_preview.inspected else preview
    is_worse = needed > _peak_memory(before, old.engine)
    matters = is_only_reload or not preview.footprint.download
    return Cost(new.name, text, fits=False, refused=is_worse and matters, largest=largest)


def _peak_memory(preview: Preview, engine: EngineSettings) -> int:
    return preview.unloaded.memory_with(engine, engine.max_batch)


def largest_fitting(preview: Preview, old: EngineSettings, new: EngineSettings) -> dict[str, int]:
    """Returns the largest value of each memory setting that fits while the other is as proposed.

    If lowering a setting that was just raised will do, only such settings are returned.
    """
    possible = {}
    for key in MEMORY_SETTINGS:
        most = _largest_value(key, preview, new)
        if most:
            possible[key] = most
    raised = {key: most for key, most in possible.items() if getattr(new, key) > getattr(old, key)}
    return raised or possible


def _largest_value(key: str, preview: Preview, engine: EngineSettings) -> int | None:
    def is_too_large(value: int) -> bool:
        return _peak_memory(preview, engine.model_copy(update={key: value})) > preview.free_memory

    lower_values = range(limits(FIELDS[key])[0], getattr(engine, key))
    fitting = lower_values[: bisect_left(lower_values, True, key=is_too_large)]
    return fitting[-1] if fitting else None
