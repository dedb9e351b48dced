"""The bar under the form: what would change, what that costs, and Save."""

import streamlit as st

from catalog.fields import label_of, value_in, value_text
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from compare.cost import Cost, costs, refusal
from manage.settings.changes import changes, spread_by_aliases
from manage.settings.unsaved import UnsavedChanges
from ui import session
from ui.notices import bullets, guarded
from ui.saving import announce_saved, catalog_editor
from ui.settings.trial import begin_trial
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side


def draw_review(draft: UnsavedChanges, saved: Catalog, proposed: Catalog, read_only: bool) -> None:
    previews = session.workspace().previews
    found, conflicts = costs(saved, proposed, previews), draft.conflicts(saved)
    told = changes(saved, proposed, previews.known)
    told += spread_by_aliases(saved, proposed, draft.scope)
    refused = any(cost.refused for cost in found)
    with st.bottom, st.container(border=True, key="review", gap="xsmall"):
        with st.container(key="review-lines", gap="xsmall"):
            for name in conflicts:
                _conflict(draft, name, saved)
            for cost in found:
                if cost.refused:
                    _refused(cost, draft, saved)
            st.markdown(bullets(told, most=20))
            _draw_costs([cost for cost in found if not cost.refused], reloads=bool(found))
        with st.container(horizontal=True):
            blocked = bool(refused or conflicts or read_only)
            st.button(tr("Save"), type="primary", disabled=blocked, on_click=_save, args=(draft,))
            if not st.session_state.get("trying"):
                st.button(tr("Try it first"), disabled=refused, on_click=begin_trial)
            st.button(tr("Discard"), type="tertiary", on_click=draft.edits.clear)


def _draw_costs(found: list[Cost], reloads: bool) -> None:
    if not reloads:
        st.caption(tr("Nothing reloads, and it takes no more memory."))
    for cost in found:
        text = plain(
            tr("{model} reloads at its next reply. {cost}", model=cost.model, cost=cost.text)
        )
        st.caption(text if cost.fits else f":orange[:material/warning: {text}]")


def _refused(cost: Cost, draft: UnsavedChanges, saved: Catalog) -> None:
    with side_by_side():
        show_error(cost.refusal)
        for name, most in cost.largest.items():
            st.button(
                tr("Set “{setting}” to {value}", setting=label_of(name), value=most),
                key=f"largest-{cost.model}-{name}",
                on_click=draft.change,
                args=(name, most, saved),
            )


def _conflict(draft: UnsavedChanges, name: str, saved: Catalog) -> None:
    theirs = value_text(name, value_in(saved.own[draft.scope], name))
    said = msg(
        "“{setting}” was changed elsewhere, to {value}.", setting=label_of(name), value=theirs
    )
    with side_by_side():
        show_warning(said)
        st.button(tr("Take theirs"), key=f"theirs-{name}", on_click=draft.drop, args=(name,))
        st.button(tr("Keep mine"), key=f"mine-{name}", on_click=draft.insist, args=(name, saved))


@guarded
def _save(draft: UnsavedChanges) -> None:
    workspace = session.workspace()
    saved = workspace.catalog()
    # Again, as a typed value and the click on Save can arrive together.
    proposed = draft.proposed(saved, workspace.catalog_store)
    if refused := refusal(saved, proposed, workspace.previews):
        raise UserError(refused)
    if draft.edits:
        announce_saved(catalog_editor().edit(list(draft.edits.values())))
        draft.edits.clear()
