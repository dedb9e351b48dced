"""Teaching on Choose: its switch, its need, and the models that take part because of it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from assistants.held_out import Split
from assistants.learning.targets import targets_of
from assistants.unmarked_rows import percent
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, joined, tr
from common.wording import about_model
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


def teaches(draft: ChooseDraft) -> bool:
    """Until the user says, it is on wherever there are rows to learn from."""
    return draft.teach is not False and _rows_of(draft) is not None


def _encoder_to_add(draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry]) -> Entry | None:
    """Returns the encoder that suits the rows, unless the user has chosen one."""
    previews, teachable = session.workspace().previews, _rows_of(draft)
    if not (teachable and teaches(draft)) or any(map(previews.is_encoder, chosen)):
        return None
    return proposed_encoder([row.prompt for row in teachable.to_learn], catalog, previews)


def _problem_of(entry: Entry) -> Message | None:
    preview = session.workspace().previews.get(entry)
    return preview.problem if preview else None


def candidates_of(draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry]) -> Candidates:
    """Returns the chosen models in each way that they take part, with an encoder for the rows."""
    previews, teachable = session.workspace().previews, _rows_of(draft)
    if not (teachable and teaches(draft)):
        return Candidates(tuple(entry for entry in chosen if not previews.is_encoder(entry)), [])
    encoder = _encoder_to_add(draft, catalog, chosen)
    if encoder and not _problem_of(encoder):
        chosen = [*chosen, encoder]
    return candidates_for(
        chosen, previews.get, teachable.to_learn, teachable.untaught_fields, draft.minutes
    )


def draw_added_encoder(draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry]) -> None:
    encoder = _encoder_to_add(draft, catalog, chosen)
    if encoder is None:
        return
    if problem := _problem_of(encoder):
        st.caption(plain(about_model(encoder.name, problem)))
    else:
        said = tr(
            "Also measured: {model}, a small model that learns from your rows.", model=encoder.name
        )
        st.caption(plain(said))


def draw_teaching_switch(draft: ChooseDraft, catalog: Catalog, chosen: Sequence[Entry]) -> None:
    """Draws nothing unless the questions are rows to learn from."""
    if _rows_of(draft) is None:
        return

    def change(is_on: bool) -> None:
        draft.teach = is_on

    is_on = inputs.toggle(
        tr("Also teach the models from my rows"),
        Binding("teach", teaches(draft), change),
        help=tr(
            "A small model that learns from your labelled rows is often more accurate than a "
            "large one that is only told what to do, and much faster. It also marks the rows "
            "that need a look."
        ),
    )
    if is_on and (notes := candidates_of(draft, catalog, chosen).notes):
        st.caption(plain(joined(*notes)))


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
