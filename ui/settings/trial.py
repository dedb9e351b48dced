"""Trying the proposed settings beside the saved ones."""

import streamlit as st

from catalog.schema import Catalog, Scope
from common.i18n import msg, tr
from manage.settings.trial import Trial
from ui import session
from ui.live import LivePart
from ui.notices import guarded
from ui.replies import draw_reply
from ui.sign_in.identity import user
from ui.widgets import named, one_line_form

EXAMPLE = msg("Suggest three names for a bakery, and say why each fits.")


def draw_trial(scope: Scope, saved: Catalog, proposed: Catalog) -> list[LivePart]:
    st.button(tr("Back to the settings"), icon=":material/arrow_back:", on_click=end_trial)
    model = scope or _pick_model(saved)
    trial: Trial | None = st.session_state.get("trial")
    entries = (saved.models[model], proposed.models[model])

    @guarded
    def start() -> None:
        if trial and trial.entries == entries:
            trial.stop()
        elif trial:
            trial.close()
        prompt = st.session_state["trial-prompt"].strip() or str(EXAMPLE)
        st.session_state.trial = Trial(session.workspace().registry, *entries, prompt, user())

    with one_line_form("trial-form"):
        st.text_input(tr("A question to try"), placeholder=str(EXAMPLE), key="trial-prompt")
        st.form_submit_button(tr("Ask both"), type="primary", on_click=start)
    if trial is None or trial.entries != entries:
        st.caption(tr("The model answers twice, with the same seed, so only the settings differ."))
        return []
    if trial.running:
        st.button(tr("Stop"), icon=":material/stop:", on_click=trial.stop)
    live = []
    headings = (tr("Saved settings"), tr("Proposed settings"))
    with st.container(key="trial"):
        cells = st.columns(2, border=True)
        for heading, reply, column in zip(headings, trial.replies, cells, strict=True):
            with column:
                st.badge(heading)
                live += draw_reply(reply)
    return live


def _pick_model(catalog: Catalog) -> str:
    names = catalog.names()
    usual = list(names).index(session.usual_models(catalog)[0])
    return str(st.selectbox(tr("Try it on"), index=usual, width=360, **named(names)))


def begin_trial() -> None:
    st.session_state.trying = True


def end_trial() -> None:
    st.session_state.pop("trying", None)
    if trial := st.session_state.pop("trial", None):
        trial.close()
