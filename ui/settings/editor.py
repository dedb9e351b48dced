"""Editing one model or the defaults: the form or the trial, and the review under it."""

import streamlit as st

from catalog.saving import why_read_only
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.cost import previewed_as
from manage.settings.values import Values
from ui import session
from ui.live import LivePart
from ui.settings.draft import DEFAULTS, SettingsDraft
from ui.settings.form import Form
from ui.settings.review import discard, draw_review
from ui.settings.trial import draw_trial, end_trial, is_trying
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.tune.form import tune_button
from ui.widgets import show_error


def draw_editor(saved: Catalog) -> list[LivePart]:
    workspace, draft = session.workspace(), draft_of(SettingsDraft)
    scope = draft.chosen_scope(saved)
    unsaved = draft.changes_to(scope)
    try:
        proposed = unsaved.proposed(saved, workspace.catalog_store)
    except UserError as error:
        show_error(error.message)
        inputs.button(tr("Discard"), discard, scope)
        return []
    read_only = why_read_only(saved.file)
    if read_only:
        st.info(plain(read_only), icon=":material/lock:")
    live = []
    if is_trying() and unsaved.edits:
        live = draw_trial(scope, saved, proposed)
    else:
        end_trial()
        _scope_choice(draft, saved)
        preview = None
        if scope:
            preview = workspace.previews.inspected(previewed_as(saved, proposed, scope))
        Form(unsaved, saved, Values(proposed, scope, preview)).draw()
    if unsaved.edits:
        draw_review(unsaved, saved, proposed, read_only is not None)
    return live


def _scope_choice(draft: SettingsDraft, catalog: Catalog) -> None:
    names = {DEFAULTS: tr("All models (the defaults)")} | catalog.names()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = inputs.select(tr("Settings of"), inputs.field(draft, "scope"), names, width=360)
        if chosen in catalog.models:
            tune_button(catalog.models[chosen], "faster")
    changed = [scope or DEFAULTS for scope in draft.scopes_with_changes()]
    others = ", ".join(names[scope] for scope in changed if scope != chosen)
    if others:
        st.caption(plain(tr("Changes not saved yet: {models}.", models=others)))
