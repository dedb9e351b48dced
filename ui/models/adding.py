"""Adding a model by its id, address or folder."""

from typing import Any

import streamlit as st

from catalog.addresses import name_in
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from manage.models.entries import adding, candidate, look_up, new_values
from ui import session
from ui.models.adding_server import draw_adding_server
from ui.models.preview import draw_preview
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only, user
from ui.text import plain
from ui.widgets import named, one_line_form, show_error

ADDRESS, NAME = "new-address", "new-name"


def draw_adding(catalog: Catalog) -> None:
    with st.container(border=True, key="adding"):
        locked = admins_only()
        kinds = {"model": tr("Add a model"), "adapter": tr("Add a LoRA adapter")}
        kinds["server"] = tr("Add a server")
        kind = st.segmented_control(
            tr("What to add"),
            **named(kinds),
            default="model",
            required=True,
            key="adding-kind",
            label_visibility="collapsed",
            disabled=locked,
        )
        if kind == "server":
            draw_adding_server(catalog)
        elif typed := _address(kind == "adapter", locked):
            try:
                located = look_up(typed, catalog, user())
                _offer({"adapter": located["source"]} if kind == "adapter" else located, catalog)
            except UserError as error:
                show_error(error.message)


def _address(of_adapter: bool, locked: bool) -> str:
    example = tr("Qwen/Qwen2.5-14B-Instruct, a ModelScope or Hugging Face address, or a folder")
    with one_line_form("adding-form"):
        label = tr("A hub id, a model's address or a folder")
        hint = None if of_adapter else example
        typed = st.text_input(label, placeholder=hint, key=ADDRESS, disabled=locked)
        st.form_submit_button(tr("Look it up"), icon=":material/search:", disabled=locked)
    return typed.strip()


def _offer(located: dict[str, Any], catalog: Catalog) -> None:
    preview = draw_preview(candidate(catalog, new_values(located)))
    if not (preview and preview.inspected):
        return
    key = "source" if "source" in located else "adapter"
    places = located[key].items()
    entries = catalog.models.values()
    if same := [one.name for one in entries if (one.adapter or one.source).items() & places]:
        st.caption(plain(tr("The catalogue has it already, as {model}.", model=same[0])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(tr("Name"), placeholder=name_in(located[key]), key=NAME, width=360)
        st.button(tr("Add"), icon=":material/add:", type="primary", on_click=_add, args=(located,))


@guarded
def _add(located: dict[str, Any]) -> None:
    if st.session_state[ADDRESS]:  # A double click arrives twice.
        edit = adding(session.workspace().catalog(), new_values(located, st.session_state[NAME]))
        announce_saved(catalog_editor().edit([edit]), msg("Saved. Its card is the last one."))
        st.session_state.update({ADDRESS: "", NAME: ""})
