"""Renaming a label, or merging it into another."""

from dataclasses import replace

import streamlit as st

from common.errors import UserError
from common.i18n import tr
from ui import session
from ui.assistants.draft import AssistantsDraft, Renaming
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.widgets import one_line_form


def draw_renaming(name: str) -> None:
    labels = session.workspace().changes.labels(name)
    if not labels:
        return
    renaming = draft_of(AssistantsDraft).renamings.setdefault(name, Renaming())

    def pick_column(column: str | None) -> None:
        renaming.column, renaming.old = column, None

    if renaming.column not in labels:
        pick_column(next(iter(labels)))
    counts = labels[renaming.column or ""]
    if renaming.old not in counts:  # Another tab has renamed it. No other must take its place.
        renaming.old = None
    st.markdown(f"**{tr('Rename or merge a label')}**")
    if len(labels) > 1:
        column = replace(inputs.field(renaming, "column"), change=pick_column)
        inputs.select(tr("Column"), column, {header: header for header in labels})
    with one_line_form("rename"):
        names = {
            label: tr("{label} (rows: {count:,})", label=label, count=counts[label])
            for label in sorted(counts, key=str.casefold)
        }
        inputs.select(
            tr("Label"), inputs.field(renaming, "old"), names, placeholder=tr("Pick a label")
        )
        inputs.text(tr("New name"), inputs.field(renaming, "new"))
        inputs.button(tr("Rename"), _rename, name, key="rename")
    st.caption(tr("Give it the name of another label to merge the two."))


def _rename(name: str) -> None:
    renaming = draft_of(AssistantsDraft).renamings.setdefault(name, Renaming())
    if not (renaming.column and renaming.old):
        raise UserError("Pick the label that is to be renamed.")
    session.workspace().changes.rename(name, renaming.column, renaming.old, renaming.new, user())
    renaming.old, renaming.new = None, ""
