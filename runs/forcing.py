"""Forced answers: which engines give them, and the check that a reply really has its form."""

from backends.kinds import BACKENDS
from backends.preview import offers
from backends.registry import Registry
from backends.variant import Variant
from catalog.schema import Entry
from catalog.settings import Generation
from common.errors import BadRequest, UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from history.records import Record

USUAL_PRECISION = "q8_0"


def forcing_offer(entry: Entry) -> dict[str, str] | None:
    """The overrides for the same weights on an engine that can force its answer."""
    form = entry.generation.form
    able = [offer for offer in offers(entry) if form in BACKENDS[offer["backend"]].honours]
    wanted = (entry.engine.precision, USUAL_PRECISION)
    preferred = (offer for precision in wanted for offer in able if offer["precision"] == precision)
    return next(preferred, able[0] if able else None)


def cannot_force(variant: Variant) -> Message | None:
    if (form := variant.entry.generation.form) is None or form in variant.kind.honours:
        return None
    cause = msg("{backend} cannot force the answer's form.", backend=variant.backend)
    offer = forcing_offer(variant.entry)
    if offer and offer["backend"] != variant.entry.backend:  # Or it has just fallen back from it.
        remedy = msg(
            "The same model can on {backend} (the settings backend={backend} and "
            "precision={precision}).",
            **offer,
        )
    else:
        remedy = msg("Use another model, or leave the answer unforced.")
    return joined(*variant.obstacles, cause, remedy)


def require_forcing(variant: Variant) -> None:
    if obstacle := cannot_force(variant):
        raise BadRequest(obstacle)


def require_forcing_before_a_load(entry: Entry, registry: Registry, job: Job) -> None:
    """So that nothing is downloaded or converted for a refusal."""
    if cannot_force(Variant.of(entry)) and (seen := registry.preview(entry, job)).inspected:
        require_forcing(seen.variant)  # It may fall back to one that can.


def require_form(settings: Generation, record: Record) -> None:
    """A server may pass over the form, and an engine may give up on it, with no word of that."""
    if not settings.form or record.finish_reason != "stop":
        return
    from scoring import json_answers  # jsonschema is slow to import.

    if settings.json_schema:
        fault = json_answers.fault_in(record.text, json_answers.schema_from(settings.json_schema))
    else:
        fault = None if record.text in settings.choices else msg("It is none of the choices.")
    if fault:
        cause = msg("{backend} did not force this answer.", backend=record.backend)
        remedy = msg("Simplify the form, or use an engine or a server that can force it.")
        raise UserError(joined(cause, fault, remedy))
