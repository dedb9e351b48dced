"""The inputs of Choose's third step: the models, the needs, and a fold with all the rest."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.speed.plan import MAX_MODELS
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.choose.engine import draw_engine
from ui.choose.models import chosen_models
from ui.choose.needs import draw_folded_needs, draw_needs
from ui.choose.spec import asked_needs, can_search, can_use_a_judge, chosen_entries, chosen_task
from ui.choose.teaching import draw_added_encoder, draw_sure, draw_teaching_switch, teaches
from ui.family_picker import draw_family_picker
from ui.pickers import model_names
from ui.state import inputs
from ui.widgets import fold


def draw_settings(draft: ChooseDraft, catalog: Catalog) -> DeltaGenerator | None:
    """Returns the fold while it is open, for the notes on how the run will go."""
    with st.container(gap="xsmall"):
        _draw_models(draft, catalog)
    asked = asked_needs(draft)
    draw_needs(draft, NEW_RUN, draft.first_needs, asked.in_view)
    opened = fold(tr("More settings"), "choose-settings")
    with opened or st.container():
        if opened:
            draw_needs(draft, NEW_RUN, draft.first_needs, asked.folded)
            _draw_how_to_measure(draft, catalog)
        else:
            needs = draft.needs_for(NEW_RUN, draft.first_needs, asked.names)
            draw_folded_needs(needs, asked.folded)
    return opened


def _draw_models(draft: ChooseDraft, catalog: Catalog) -> None:
    names = model_names(catalog, with_encoders=teaches(draft))
    shown = [model for model in chosen_models(draft, catalog) if model in names]
    models = replace(inputs.field(draft, "models"), value=shown)
    inputs.multiselect(
        tr("Models"),
        models,
        names,
        max_selections=MAX_MODELS,
        placeholder=tr("Choose the models to compare"),
    )
    draw_family_picker(catalog, models, MAX_MODELS)
    draw_added_encoder(draft, catalog, chosen_entries(draft, catalog))


def _draw_how_to_measure(draft: ChooseDraft, catalog: Catalog) -> None:
    task, entries = chosen_task(draft).in_use(), chosen_entries(draft, catalog)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with suppress(UserError):  # The same fault is told beside Measure.
            draw_engine(draft, task, entries)
        inputs.optional_number(
            tr("Minutes to measure for"),
            inputs.field(draft, "minutes"),
            min_value=0.0,
            step=5.0,
            format="%g",
            placeholder=tr("No limit"),
            help=tr("A model that is too slow to answer all rows in this time gets a sample."),
            width=220,
        )
        if teaches(draft):
            draw_sure(draft)
        if can_use_a_judge(draft, catalog):
            _draw_judge(draft, catalog)
    with st.container():
        draw_teaching_switch(draft, catalog, entries)
    if can_search(entries):
        inputs.toggle(
            tr("Try faster settings too, and skip what cannot win"),
            inputs.field(draft, "search"),
            help=tr(
                "A model that is too slow or too large is tried on other engines and with fewer "
                "bits. Each such copy is converted once, and takes room on the disk."
            ),
        )


def _draw_judge(draft: ChooseDraft, catalog: Catalog) -> None:
    inputs.select(
        tr("Judge for open questions"),
        inputs.field(draft, "judge"),
        {"": tr("No judge")} | catalog.names(),
        help=tr(
            "A model compares the answers that no check can score. Pick your strongest. "
            "Its opinion is shown apart, and never decides the verdict."
        ),
        width=280,
    )
