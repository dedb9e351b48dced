"""The bar under the form: what would change, what that costs, and Save."""

import streamlit as st

from catalog.fields import label_of, value_in, value_text
from catalog.schema import Catalog, Scope
from common.errors import UserError
from common.i18n import joined, msg, tr
from compare.cost import Cost, costs, refusal
from manage.settings.changes import changes, spread_by_aliases
from manage.settings.unsaved import UnsavedChanges
from ui import session
from ui.notices import bullets
from ui.saving import announce_saved, catalog_editor
from ui.settings.draft import DEFAULTS, SettingsDraft
from ui.settings.trial import begin_trial, is_trying
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side


def draw_review(
    unsaved: UnsavedChanges, saved: Catalog, proposed: Catalog, read_only: bool
) -> None:
    previews, scope = session.workspace().previews, unsaved.scope
    found, conflicts = costs(saved, proposed, previews), unsaved.conflicts(saved)
    told = changes(saved, proposed, previews.known)
    told += spread_by_aliases(saved, proposed, scope)
    refused = any(cost.refused for cost in found)
    with st.bottom, st.container(border=True, key="review", gap="xsmall"):
        with st.container(key="review-lines", gap="xsmall"):
            for name in conflicts:
                _conflict(scope, name, saved)
            for cost in found:
                if cost.refused:
                    _refused(cost, scope)
            st.markdown(bullets(told, most=20))
            _draw_costs([cost for cost in found if not cost.refused], reloads=bool(found))
        with st.container(horizontal=True):
            blocked = bool(refused or conflicts or read_only)
            inputs.button(
                tr("Save"), _save, scope, key=f"save-{scope}", type="primary", disabled=blocked
            )
            if not is_trying():
                inputs.button(tr("Try it first"), begin_trial, disabled=refused)
            inputs.button(tr("Discard"), discard, scope, key=f"discard-{scope}", type="tertiary")


def _draw_costs(found: list[Cost], reloads: bool) -> None:
    if not reloads:
        st.caption(tr("Nothing reloads, and it takes no more memory."))
    for cost in found:
        said = joined(cost.engine_change, cost.text) if cost.engine_change else cost.text
        text = plain(tr("{model} reloads at its next reply. {cost}", model=cost.model, cost=said))
        st.caption(text if cost.fits else f":orange[:material/warning: {text}]")


def _refused(cost: Cost, scope: Scope) -> None:
    with side_by_side():
        show_error(cost.refusal)
        for name, most in cost.largest.items():
            label = tr("Set “{setting}” to {value}", setting=label_of(name), value=most)
            inputs.button(label, _set, scope, name, most, key=f"largest-{cost.model}-{name}")


def _conflict(scope: Scope, name: str, saved: Catalog) -> None:
    theirs = value_text(name, value_in(saved.own[scope], name))
    said = msg(
        "“{setting}” was changed elsewhere, to {value}.", setting=label_of(name), value=theirs
    )
    with side_by_side():
        show_warning(said)
        inputs.button(tr("Take theirs"), _take_theirs, scope, name, key=f"theirs-{name}")
        inputs.button(tr("Keep mine"), _keep_mine, scope, name, key=f"mine-{name}")


def _set(scope: Scope, name: str, value: int) -> None:
    draft_of(SettingsDraft).changes_to(scope).change(name, value, session.catalog_in_use())


def _take_theirs(scope: Scope, name: str) -> None:
    draft_of(SettingsDraft).changes_to(scope).drop(name)


def _keep_mine(scope: Scope, name: str) -> None:
    draft_of(SettingsDraft).changes_to(scope).insist(name, session.catalog_in_use())


def discard(scope: Scope) -> None:
    unsaved = draft_of(SettingsDraft).changes_to(scope)
    unsaved.edits.clear()
    unsaved.refusal = None


def _save(scope: Scope) -> None:
    draft, workspace = draft_of(SettingsDraft), session.workspace()
    saved, had_changes = workspace.catalog(), scope in draft.scopes_with_changes()
    draft.catch_up_with(saved)
    if had_changes and (scope or DEFAULTS) not in draft.unsaved:
        raise UserError("That model has been removed meanwhile, so nothing was saved.")
    unsaved = draft.changes_to(scope)
    if unsaved.refusal:  # It may have come with this click, so it stops the save once.
        reason, unsaved.refusal = unsaved.refusal.reason, None
        raise UserError("Nothing was saved, as the last value was refused. {reason}", reason=reason)
    if not unsaved.edits:
        return
    proposed = unsaved.proposed(saved, workspace.catalog_store)
    if refused := refusal(saved, proposed, workspace.previews):
        raise UserError(refused)
    announce_saved(catalog_editor().edit(list(unsaved.edits.values())))
    unsaved.edits.clear()
