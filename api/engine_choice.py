"""The engine for a form that a caller asks of a model whose own engine cannot force one."""

from backends.registry import Registry
from backends.variant import Variant
from catalog.fields import nested
from catalog.precisions import precision_name
from catalog.schema import Entry
from common.errors import BadRequest
from common.i18n import Message, joined, msg
from common.jobs import Job
from runs.forcing import cannot_force, forcing_offer


def able_to_force(entry: Entry, registry: Registry, job: Job) -> tuple[Entry, list[Message]]:
    """Returns the same weights on an engine that can force the form, with a notice of that.

    It returns the entry itself if that needs no other engine, or if none is known to run it.
    """
    if not cannot_force(registry.fallbacks.expected(entry)):
        return entry, []
    offer = forcing_offer(entry)
    if offer is None or entry.engine.device != "cpu":
        return entry, []
    other = Variant.of(entry.with_values(nested(offer)))
    cause = msg("{backend} cannot force the answer's form.", backend=entry.backend)
    if not registry.loaded(other):
        own = registry.preview(entry, job)
        if not own.inspected or not cannot_force(own.variant):  # It falls back to one that can.
            return entry, []
        seen = registry.preview(other.entry, job)
        obstacle = seen.problem or cannot_force(seen.variant)
        if obstacle:
            tried = msg("So the same weights were tried on {backend}.", backend=other.backend)
            raise BadRequest(joined(cause, tried, obstacle))
    instead = msg(
        "So the same weights answered on {backend}, at {precision}.",
        backend=other.backend,
        precision=precision_name(offer["precision"]),
    )
    return other.entry, [joined(cause, instead)]
