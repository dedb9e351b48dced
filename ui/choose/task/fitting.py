"""What a task asks of the chosen models: room for a document."""

from collections.abc import Sequence

from assistants.room import document_fit
from backends.preview import Preview
from compare.evaluation.spec import EvaluationSpec
from ui.choose.draft import ChooseDraft
from ui.choose.spec import chosen_task
from ui.documents import draw_room
from ui.state.drafts import draft_of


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
