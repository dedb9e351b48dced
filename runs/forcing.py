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
    """Returns the overrides that run the same weights on an engine that can force the answer."""
    form = entry.generation.form
    able = [offer for offer in offers(entry) if form in BACKENDS[offer["backend"]].honours]
    for precision in (entry.engine.precision, USUAL_PRECISION):
        for offer in able:
            if offer["precision"] == precision:
                return offer
    return able[0] if able else None


def cannot_force(variant: Variant) -> Message | None:
    """Returns why the variant cannot force its answer's form, or None if it can or need not."""
    form = variant.entry.generation.form
    if form is None or form in variant.kind.honours:
        return None
    cause = msg("{backend} cannot force the answer's form.", backend=variant.backend)
    offer = forcing_offer(variant.entry)
    # The backend that it has just fallen back from is no remedy.
    if offer and offer["backend"] != variant.entry.backend:
        remedy = msg(
            "The same model can on {backend} (the settings backend={backend} and "
            "precision={precision}).",
            **offer,
        )
    else:
        remedy = msg("Use another model, or leave the answer unforced.")
    return joined(*variant.obstacles, cause, remedy)


def require_forcing(variant: Variant) -> None:
    obstacle = cannot_force(variant)
    if obstacle:
        raise BadRequest(obstacle)


def require_forcing_before_a_load(entry: Entry, registry: Registry, job: Job) -> None:
    """Refuses a form that cannot be forced, before anything is downloaded or converted for it."""
    if cannot_force(Variant.of(entry)):
        preview = registry.preview(entry, job)  # It may fall back to an engine that can.
        if preview.inspected:
            require_forcing(preview.variant)


def require_form(settings: Generation, record: Record) -> None:
    """Raises `UserError` if a finished reply lacks the form that was asked for.

    A server may pass over the form, and an engine may give up on it, without saying so.
    """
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
