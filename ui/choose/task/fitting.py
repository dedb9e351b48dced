"""What a task asks of the chosen models: an engine that can force, and room for a document."""

from collections.abc import Sequence

from assistants.room import document_fit
from assistants.task import Task
from backends.preview import Preview
from catalog.schema import Entry
from common.i18n import tr
from compare.evaluation.spec import EvaluationSpec
from ui.choose.draft import ChooseDraft
from ui.choose.spec import chosen_task, forcing_offers
from ui.documents import draw_room
from ui.pickers import offer_names
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain


def draw_forcing_switch(draft: ChooseDraft, task: Task, entries: Sequence[Entry]) -> None:
    """Offers another engine for the models whose own cannot force the task's form."""
    offers = forcing_offers(task, entries)
    if not offers:
        return
    label = tr(
        "{backends} cannot force an answer, so run {models} at {other}",
        backends=", ".join(dict.fromkeys(offer.unable.backend for offer in offers)),
        models=", ".join(offer.unable.entry.name for offer in offers),
        other=", ".join(offer_names(offer.overrides for offer in offers).values()),
    )
    inputs.checkbox(plain(label), inputs.field(draft, "use_forcing_engine"))


def draw_rooms(spec: EvaluationSpec, previews: Sequence[Preview]) -> bool:
    """Says how much of each context the document takes, and returns whether it fits in all."""
    fits_in_all = True
    for entry, preview in zip(spec.entries, previews, strict=False):
        if room := document_fit(spec.task, spec.cases, entry, preview):
            draw_room(room, entry.id, _raise_context, entry.name)
            fits_in_all = fits_in_all and room.fits
    return fits_in_all


def _raise_context(tokens: int) -> None:
    chosen_task(draft_of(ChooseDraft)).context_length = tokens
