"""Teaching on Choose: its switch, its need, and the models that take part because of it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from assistants.held_out import Split
from assistants.learning.targets import targets_of
from assistants.task import Task
from assistants.unmarked_rows import percent
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import joined, msg, tr
from compare.encoders import proposed_encoder
from compare.evaluation.candidates import Candidates, candidates_for
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.questions.chosen import chosen_questions
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain

FEWEST_TO_OFFER = 50  # Labelled rows. With fewer, prompting usually does as well.
SURE_RATES = (0.8, 0.9, 0.95, 0.98, 0.99)


class _Teachable(NamedTuple):
    cases: tuple[Case, ...]  # All of the set.
    to_learn: tuple[Case, ...]
    untaught_fields: tuple[str, ...]


@lru_cache(maxsize=2)
def _teachable(cases: tuple[Case, ...]) -> _Teachable | None:
    """Returns None if the rows are too few, or if their answers cannot be taught."""
    rows = Split.of(cases).to_learn
    if len(rows) < FEWEST_TO_OFFER:
        return None
    try:
        return _Teachable(cases, rows, targets_of(rows).untaught_fields)
    except UserError:
        return None


def _rows_of(draft: ChooseDraft) -> _Teachable | None:
    chosen = chosen_questions(draft)
    return _teachable(chosen.questions.cases) if chosen and chosen.questions else None


def teaches(draft: ChooseDraft, catalog: Catalog) -> bool:
    """Until the user says, it is on where the catalogue has an encoder.

    Elsewhere Measure would download a model that the catalogue's owner has not listed.
    """
    if _rows_of(draft) is None:
        return False
    if draft.teach is not None:
        return draft.teach
    return any(map(session.workspace().previews.is_encoder, catalog.models.values()))


def candidates_of(draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry]) -> Candidates:
    """Returns the chosen models in each way that they take part, with an encoder for the rows."""
    previews, teachable = session.workspace().previews, _rows_of(draft)
    if not (teachable and teaches(draft, catalog)):
        return Candidates(tuple(entry for entry in chosen if not previews.is_encoder(entry)), [])
    rows, untaught_fields = teachable.to_learn, teachable.untaught_fields
    notes = []
    if not any(map(previews.is_encoder, chosen)):
        encoder = proposed_encoder([row.prompt for row in rows], catalog, previews)
        preview = previews.get(encoder)
        if preview and preview.problem:
            notes.append(msg("{model}: {remark}", model=encoder.name, remark=preview.problem))
        else:
            chosen = [*chosen, encoder]
            notes.append(msg("{model} suits these rows, and is taught.", model=encoder.name))
    found = candidates_for(chosen, previews.get, rows, untaught_fields)
    return found._replace(notes=[*notes, *found.notes])


def draw_teaching_switch(
    draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry], task: Task
) -> None:
    """Draws nothing unless the questions are rows to learn from."""
    if _rows_of(draft) is None:
        return

    def change(is_on: bool) -> None:
        draft.teach = is_on

    is_on = inputs.toggle(
        tr("Also teach the models from my rows"),
        Binding("teach", teaches(draft, catalog), change),
        help=tr(
            "A small model that learns from your labelled rows is often more accurate than a "
            "large one that is only told what to do, and much faster. It also marks the rows "
            "that need a look."
        ),
    )
    if is_on:
        notes = candidates_of(draft, catalog, chosen).notes
        if notes:
            st.caption(plain(joined(*notes)))
    elif draft.teach is None:
        st.info(
            tr(
                "Your rows are labelled, so a small model can learn from them. It is often more "
                "accurate, and much faster. Switch this on to try one, which is downloaded once."
            ),
            icon=":material/school:",
        )


def draw_sure(draft: ChooseDraft) -> None:
    inputs.select(
        tr("Unmarked rows right, at least"),
        inputs.field(draft, "sure"),
        {rate: str(percent(rate)) for rate in sorted({*SURE_RATES, draft.sure})},
        help=tr(
            "A taught model marks the rows that you should check. "
            "The higher this is, the more it marks."
        ),
        width=220,
    )
