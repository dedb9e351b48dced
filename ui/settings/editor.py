"""Editing one model or the defaults: the form or the trial, and the review under it."""

import streamlit as st

from catalog.saving import Edit, why_read_only
from catalog.schema import Catalog, Scope
from common.errors import UserError
from common.i18n import tr
from compare.cost import previewed_as
from manage.settings.unsaved import UnsavedChanges
from manage.settings.values import Values
from ui import session
from ui.live import LivePart
from ui.settings.form import Form
from ui.settings.review import draw_review
from ui.settings.trial import draw_trial, end_trial
from ui.sign_in.identity import user
from ui.text import plain
from ui.tune.form import tune_button
from ui.widgets import named, show_error

SCOPE, KEPT = "settings-scope", "kept-drafts"
DEFAULTS = "*"  # No model's id.


def chosen_scope(catalog: Catalog) -> Scope:
    if st.session_state.get(SCOPE) not in (DEFAULTS, *catalog.models):
        st.session_state[SCOPE] = session.usual_models(catalog)[0]
    return None if (chosen := st.session_state[SCOPE]) == DEFAULTS else str(chosen)


def drafts() -> dict[Scope, UnsavedChanges]:
    """This tab's. It starts with those that this browser last had."""
    state = st.session_state
    if "drafts" not in state:
        state.drafts = {
            scope: UnsavedChanges(
                scope, user(), {name: Edit(tuple(path), *rest) for name, path, *rest in edits}
            )
            for scope, edits in state.get(KEPT) or ()
        }
    held: dict[Scope, UnsavedChanges] = state.drafts
    state[KEPT] = [
        [scope, [[name, list(e.path), e.value, e.seen] for name, e in draft.edits.items()]]
        for scope, draft in held.items()
        if draft.edits
    ] or None
    return held


def draw_editor(saved: Catalog) -> list[LivePart]:
    workspace, scope = session.workspace(), chosen_scope(saved)
    draft = drafts().setdefault(scope, UnsavedChanges(scope, user()))
    try:
        proposed = draft.proposed(saved, workspace.catalog_store)
    except UserError as error:
        show_error(error.message)
        st.button(tr("Discard"), on_click=draft.edits.clear)
        return []
    if read_only := why_read_only(saved.file):
        st.info(plain(read_only), icon=":material/lock:")
    live = []
    if st.session_state.get("trying") and draft.edits:
        live = draw_trial(scope, saved, proposed)
    else:
        end_trial()
        _scope_choice(saved, [other for other in drafts().values() if other is not draft])
        preview = None
        if scope:
            preview = workspace.previews.inspected(previewed_as(saved, proposed, scope))
        Form(draft, saved, Values(proposed, scope, preview)).draw()
    if draft.edits:
        draw_review(draft, saved, proposed, read_only is not None)
    return live


def _scope_choice(catalog: Catalog, other_drafts: list[UnsavedChanges]) -> None:
    def choose() -> None:
        st.session_state[SCOPE] = st.session_state["scope-choice"]

    names = {DEFAULTS: tr("All models (the defaults)")} | catalog.names()
    st.session_state["scope-choice"] = st.session_state[SCOPE]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            tr("Settings of"), **named(names), key="scope-choice", on_change=choose, width=360
        )
        if entry := catalog.models.get(st.session_state[SCOPE]):
            tune_button(entry, "faster")
    unsaved = [draft.scope or DEFAULTS for draft in other_drafts if draft.edits]
    if listed := ", ".join(names[scope] for scope in unsaved if scope in names):
        st.caption(plain(tr("Changes not saved yet: {models}.", models=listed)))
