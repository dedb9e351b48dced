"""Choosing what a speed test covers, and what it will cost."""

from dataclasses import replace
from typing import Any

import streamlit as st

from backends.preview import offers
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import tr
from common.units import size_text
from compare.speed.grid import AXES, PRESETS, ROUNDS, Grid
from compare.speed.plan import MAX_MODELS, Plan
from compare.wording import about_model, duration_text
from ui import session
from ui.pickers import model_names, offer_key, offer_names
from ui.text import plain
from ui.widgets import named, show_error, show_warning

CUSTOM = "custom"


def choose_plan(catalog: Catalog) -> Plan | None:
    """None while what was chosen cannot run."""
    kept = st.session_state.get("speed-models", session.usual_models(catalog))
    st.session_state["speed-models"] = [model for model in kept if model in catalog.models]
    left, right = st.columns([3, 2])
    models = left.multiselect(
        tr("Models"),
        **named(model_names(catalog)),
        max_selections=MAX_MODELS,
        placeholder=tr("Choose the models to compare"),
        key="speed-models",
        persist_state="session",
    )
    with right:
        variants = _variants([catalog.models[model] for model in models])
    try:
        grid = _grid()
        if not models:
            return None
        plan = Plan(tuple(models), grid, variants=variants)
        shortfalls = plan.shortfalls(catalog)
    except UserError as error:
        show_error(error.message)
        return None
    if not shortfalls:
        return plan
    told = dict.fromkeys(str(short.message) for short in shortfalls)
    st.info(plain("\n".join(told)), icon=":material/info:")
    if st.checkbox(tr("Raise these limits for this run alone"), value=True):
        return replace(plan, raise_limits=True)
    if any(short.blocks for short in shortfalls):
        st.caption(tr("Then choose shorter prompts or answers."))
        return None
    return plan


def _variants(entries: list[Entry]) -> dict[str, list[dict[str, Any]]]:
    if not (possible := [offer for entry in entries for offer in offers(entry)]):
        return {}
    chosen = st.multiselect(
        tr("Also measure each at"),
        **named(offer_names(possible)),
        placeholder=tr("Other precisions, such as 8-bit"),
        help=tr("Each is converted once, and kept on disk. The catalogue does not change."),
        key="speed-precisions",
        persist_state="session",
    )
    found: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        own = session.workspace().registry.fallbacks.expected(entry)
        others = (o for o in offers(entry) if tuple(o.values()) != (own.backend, own.precision))
        if wanted := [offer for offer in others if offer_key(offer) in chosen]:
            found[entry.id] = [{}, *wanted]
    return found


def _grid() -> Grid:
    names = {key: str(preset.name) for key, preset in PRESETS.items()} | {CUSTOM: tr("Custom")}
    chosen = st.segmented_control(
        tr("Test"),
        **named(names),
        default=next(iter(PRESETS)),
        required=True,
        key="speed-preset",
        persist_state="session",
    )
    if preset := PRESETS.get(chosen):
        st.caption(f"{preset.purpose} {preset.grid.describe()}")
        return preset.grid
    example, typed = PRESETS["quick"].grid, {}
    with st.container(horizontal=True):
        for key, axis in AXES.items():
            typed[key] = st.text_input(
                str(axis.name),
                ", ".join(map(str, getattr(example, key))),
                key=f"custom-{key}",
                persist_state="session",
            )
        rounds = st.number_input(
            str(ROUNDS.name),
            ROUNDS.least,
            ROUNDS.most,
            example.rounds,
            help=tr("How often each combination is measured. More rounds give surer figures."),
            key="custom-rounds",
            persist_state="session",
        )
    st.caption(
        tr(
            "Every combination is measured. Separate values with commas. Lengths are in tokens: "
            "about three quarters of an English word, or one Chinese character."
        )
    )
    return Grid(**{key: AXES[key].parse(text) for key, text in typed.items()}, rounds=rounds)


def draw_estimate(plan: Plan, catalog: Catalog) -> list[Entry]:
    """Returns the entries whose preview is still being found."""
    workspace = session.workspace()
    previews = [(entry, workspace.previews.get(entry)) for entry in plan.entries(catalog)]
    if awaited := [entry for entry, preview in previews if not preview]:
        st.caption(tr("Finding out how long this takes…"))
        return awaited
    estimates = [workspace.speed_tests.estimate(e, plan.grid, seen) for e, seen in previews if seen]
    if seconds := sum(estimate.seconds(plan.grid) for estimate in estimates):
        lines = [tr("Takes about {time}.", time=duration_text(seconds))]
        downloads = {e.id: one.download for (e, _), one in zip(previews, estimates, strict=True)}
        if download := sum(downloads.values()):  # A model's variants share its files.
            lines.append(tr("Downloading {size} comes on top.", size=size_text(download)))
        st.caption(" ".join([*lines, tr("Chat on local models waits meanwhile.")]))
    for (entry, _), estimate in zip(previews, estimates, strict=True):
        if estimate.problem:
            show_warning(about_model(entry.name, estimate.problem))
    return []
