"""Choosing what a speed test covers, and what it will cost."""

from dataclasses import replace

import streamlit as st

from backends.preview import offers
from catalog.schema import Catalog, Entry
from common.durations import duration_text
from common.errors import UserError
from common.i18n import tr
from common.units import size_text
from common.wording import ABOUT_TOKENS, about_model
from compare.speed.grid import AXES, PRESETS, ROUNDS
from compare.speed.plan import MAX_MODELS, Plan
from ui import session
from ui.family_picker import draw_family_picker
from ui.pickers import ABOUT_FEWER_BITS, model_names, offer_names
from ui.speed.draft import CUSTOM, SpeedDraft
from ui.speed.starting import start_drafted_test
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, show_warning


def draw_form(catalog: Catalog) -> list[Entry]:
    """Draws the form for a new test, and returns the entries whose preview is still being found."""
    draft = draft_of(SpeedDraft)
    draft.start_with(models=session.usual_models(catalog))
    _draw_models(draft, catalog)
    _draw_grid(draft)
    plan = _runnable_plan(draft, catalog)
    awaited = _draw_estimate(plan, catalog) if plan else []
    icon = ":material/play_arrow:"
    inputs.button(tr("Start"), start_drafted_test, icon=icon, type="primary", disabled=not plan)
    return awaited


def _draw_models(draft: SpeedDraft, catalog: Catalog) -> None:
    left, right = st.columns([3, 2])
    with left:
        models = inputs.multiselect(
            tr("Models"),
            inputs.field(draft, "models"),
            model_names(catalog),
            max_selections=MAX_MODELS,
            placeholder=tr("Choose the models to compare"),
        )
        draw_family_picker(catalog, inputs.field(draft, "models"), MAX_MODELS)
    possible = [offer for model in models for offer in offers(catalog.entry(model))]
    if possible:
        with right:
            inputs.multiselect(
                tr("Also measure each at"),
                inputs.field(draft, "precisions"),
                offer_names(possible),
                placeholder=tr("Smaller, faster copies (optional)"),
                help=str(ABOUT_FEWER_BITS),
            )


def _draw_grid(draft: SpeedDraft) -> None:
    names = {key: str(preset.name) for key, preset in PRESETS.items()} | {CUSTOM: tr("Custom")}
    chosen = inputs.segments(tr("Test"), inputs.field(draft, "preset"), names)
    if chosen in PRESETS:
        preset = PRESETS[chosen]
        st.caption(str(preset.purpose), help=f"{preset.grid.describe()} {ABOUT_TOKENS}")
        return
    with st.container(horizontal=True):
        for name, axis in AXES.items():
            inputs.text(
                str(axis.name), inputs.entry(draft.custom_axes, name, draft.custom_axis(name))
            )
        inputs.number(
            str(ROUNDS.name),
            inputs.field(draft, "custom_rounds"),
            min_value=ROUNDS.least,
            max_value=ROUNDS.most,
            help=tr("How often each combination is measured. More rounds give surer figures."),
        )
    st.caption(
        tr(
            "Every combination is measured. Separate values with commas. Lengths are in tokens: "
            "about three quarters of an English word, or one Chinese character."
        )
    )


def _runnable_plan(draft: SpeedDraft, catalog: Catalog) -> Plan | None:
    """Returns the draft's plan. If that cannot run, it says why and returns None."""
    try:
        draft.grid()  # Its faults are told also while no model is chosen.
        if not draft.models:
            return None
        plan = draft.plan(catalog)
        shortfalls = replace(plan, raise_limits=False).shortfalls(catalog)
    except UserError as error:
        show_error(error.message)
        return None
    if not shortfalls:
        return plan
    messages = dict.fromkeys(str(shortfall.message) for shortfall in shortfalls)
    st.info(plain("\n".join(messages)), icon=":material/info:")
    label = tr("Raise these limits for this run alone")
    is_raised = inputs.checkbox(label, inputs.field(draft, "raise_limits"))
    if not is_raised and any(shortfall.blocks for shortfall in shortfalls):
        st.caption(tr("Then choose shorter prompts or answers."))
        return None
    return plan


def _draw_estimate(plan: Plan, catalog: Catalog) -> list[Entry]:
    """Says how long it takes, and returns the entries whose preview is still being found."""
    workspace = session.workspace()
    previews = [(entry, workspace.previews.get(entry)) for entry in plan.entries(catalog)]
    awaited = [entry for entry, preview in previews if not preview]
    if awaited:
        st.caption(tr("Finding out how long this takes…"))
        return awaited
    estimates = [
        (entry, workspace.speed_tests.estimate(entry, plan.grid, preview))
        for entry, preview in previews
        if preview
    ]
    seconds = sum(estimate.seconds(plan.grid) for _, estimate in estimates)
    if seconds:
        lines = [tr("Takes about {time}.", time=duration_text(seconds))]
        # By model, as its variants share its files.
        download = sum({entry.id: estimate.download for entry, estimate in estimates}.values())
        if download:
            lines.append(tr("Downloading {size} comes on top.", size=size_text(download)))
        st.caption(" ".join([*lines, tr("Chat on local models waits meanwhile.")]))
    for entry, estimate in estimates:
        if estimate.problem:
            show_warning(about_model(entry.name, estimate.problem))
    return []
