"""Trying the proposed settings beside the saved ones."""

from dataclasses import dataclass

import streamlit as st

from catalog.schema import Catalog, Scope
from common.i18n import msg, tr
from manage.settings.trial import Trial
from ui import session
from ui.live import LivePart
from ui.replies import draw_reply
from ui.settings.draft import SettingsDraft
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.widgets import one_line_form

EXAMPLE = msg("Suggest three names for a bakery, and say why each fits.")


@dataclass
class _Trying:
    is_open: bool = False
    trial: Trial | None = None


def is_trying() -> bool:
    return held(_Trying).is_open


def begin_trial() -> None:
    held(_Trying).is_open = True


def end_trial() -> None:
    trying = held(_Trying)
    if trying.trial:
        trying.trial.close()
    trying.is_open, trying.trial = False, None


def draw_trial(scope: Scope, saved: Catalog, proposed: Catalog) -> list[LivePart]:
    draft = draft_of(SettingsDraft)
    inputs.button(tr("Back to the settings"), end_trial, icon=":material/arrow_back:")
    model = scope
    if model is None:
        draft.start_with(trial_model=session.usual_models(saved)[0])
        picked = inputs.field(draft, "trial_model")
        model = inputs.select(tr("Try it on"), picked, session.writers(saved), width=360)
    with one_line_form("trial"):
        prompt = inputs.field(draft, "trial_prompt")
        inputs.text(tr("A question to try"), prompt, placeholder=str(EXAMPLE))
        inputs.button(tr("Ask both"), _ask_both, scope, type="primary")
    trial = held(_Trying).trial
    if trial is None or trial.entries != (saved.models[model], proposed.models[model]):
        st.caption(tr("The model answers twice, and only the settings differ."))
        return []
    above = st.container()
    live = []
    headings = (tr("Saved settings"), tr("Proposed settings"))
    with st.container(key="trial"):
        cells = st.columns(2, border=True)
        for heading, reply, column in zip(headings, trial.replies, cells, strict=True):
            with column:
                st.badge(heading)
                live += draw_reply(reply)
    if live:  # Only now is it known, and only a live reply redraws the page when it ends.
        with above:
            inputs.button(tr("Stop"), trial.stop, icon=":material/stop:")
    return live


def _ask_both(scope: Scope) -> None:
    draft, trying, workspace = draft_of(SettingsDraft), held(_Trying), session.workspace()
    saved, model = session.catalog_in_use(), scope or draft.trial_model
    proposed = draft.changes_to(scope).proposed(saved, workspace.catalog_store)
    entries = saved.entry(model), proposed.entry(model)
    if trying.trial and trying.trial.entries == entries:
        trying.trial.stop()  # Its engines are needed again.
    elif trying.trial:
        trying.trial.close()
    prompt = draft.trial_prompt.strip() or str(EXAMPLE)
    trying.trial = Trial(workspace.registry, *entries, prompt, user())
