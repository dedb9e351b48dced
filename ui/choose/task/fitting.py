"""What a task asks of the chosen models: room for a document."""

import math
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
    rooms = [
        (entry, room)
        for entry, preview in zip(spec.entries, previews, strict=False)
        if (room := document_fit(spec.task, spec.cases, entry, preview))
    ]
    fits_in_all = all(room.fits for _, room in rooms)
    if rooms and fits_in_all and spec.task.passage_tokens:
        # All get the same passages, so one line says it: that of the model which lacks most.
        too_long = [room for _, room in rooms if room.is_too_long] or [rooms[0][1]]
        worst = max(too_long, key=lambda room: room.larger_context or math.inf)
        draw_room(worst, "all", _raise_context)
    else:
        for entry, room in rooms:
            draw_room(room, entry.id, _raise_context, entry.name)
    return fits_in_all


def _raise_context(tokens: int) -> None:
    chosen_task(draft_of(ChooseDraft)).context_length = tokens
