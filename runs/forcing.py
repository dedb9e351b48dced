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


class FormCheck:
    """Raises `UserError` as soon as a reply is seen to lack the form that was asked for.

    A server may pass over the form, and an engine may give up on it midway, without saying so.
    """

    def __init__(self, settings: Generation, record: Record) -> None:
        self._settings, self._record = settings, record
        self._checked_length = 0

    def so_far(self) -> None:
        """Checks a reply that is being written, each time that its length has doubled."""
        length = len(self._record.text)
        if length > 2 * self._checked_length:
            self._checked_length = length
            self._require_form(is_whole=False)

    def at_the_end(self) -> None:
        """Checks all of the reply. One that was cut off must be the beginning of a right one."""
        self._require_form(is_whole=self._record.finish_reason == "stop")

    def _require_form(self, is_whole: bool) -> None:
        fault = self._fault(self._record.text, is_whole)
        if fault:
            cause = msg("{backend} did not force this answer.", backend=self._record.backend)
            remedy = msg("Simplify the form, or use an engine or a server that can force it.")
            raise UserError(joined(cause, fault, remedy))

    def _fault(self, text: str, is_whole: bool) -> Message | None:
        settings = self._settings
        if settings.json_schema:
            from runs import unfinished_json  # jsonschema is slow to import.
            from scoring import json_answers

            fault_in = json_answers.fault_in if is_whole else unfinished_json.fault_in
            return fault_in(text, json_answers.schema_from(settings.json_schema))
        if not settings.choices or text in settings.choices:
            return None
        if not is_whole and any(choice.startswith(text) for choice in settings.choices):
            return None
        return msg("It is none of the choices.")
