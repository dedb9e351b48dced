"""Adding a model that runs on a server, by the server's address."""

from typing import Any

import streamlit as st

from backends.kinds import BACKENDS
from backends.remote.discovery import Server
from catalog.chat_formats import CHAT_FORMATS
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from manage.models.entries import adding, look_up, probe
from ui import session
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import named, one_line_form, show_error

FOUND = "server-found"
HOW_TO_SET_A_KEY = msg(
    "Abreast never stores a key. In the terminal, type export CLUSTER_API_KEY=your-key, and start "
    "Abreast from there. Then give only the name CLUSTER_API_KEY here."
)


def draw_adding_server(catalog: Catalog) -> None:
    with one_line_form("server-form"):
        address = st.text_input(
            tr("Server address"),
            placeholder="http://127.0.0.1:8000/v1",
            key="server-address",
            persist_state="session",
        )
        variable = st.text_input(tr("Key's variable, if it wants a key"))
        testing = st.form_submit_button(tr("Test the connection"), icon=":material/cable:")
    st.caption(plain(HOW_TO_SET_A_KEY))
    if testing:
        st.session_state.pop(FOUND, None)
        try:
            with st.spinner(tr("Connecting to the server")):
                st.session_state[FOUND] = probe(address, variable, user())
        except UserError as error:
            show_error(error.message)
    if server := st.session_state.get(FOUND):
        _offer(server, catalog)


def _offer(server: Server, catalog: Catalog) -> None:
    backend = BACKENDS[server.values["backend"]]
    found = tr(
        "Connected ({backend}). Models: {count}.", backend=backend.name, count=len(server.models)
    )
    st.success(plain(f"{found} {server.remark or ''}"), icon=":material/check:")
    if not server.models:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(tr("Model on the server"), server.models)
        values = {"label": model.rstrip("/").rpartition("/")[2][:80], **server.values}
        values |= {"remote_model": model} if "remote_model" in backend.honours else {}
        prompting = _prompting(model, catalog) if backend.also_one_of else {}
        ready = prompting is not None
        st.button(
            tr("Add"),
            icon=":material/add:",
            type="primary",
            key="add-server",
            disabled=not ready,
            on_click=_add,
            args=(values | (prompting or {}),),
        )


def _prompting(model: str, catalog: Catalog) -> dict[str, Any] | None:
    """This kind of server takes finished prompts, so Abreast has to know their format."""
    formats = {"": tr("The model's own template")} | {name: name for name in CHAT_FORMATS}
    if chosen := st.selectbox(tr("Prompt format"), **named(formats)):
        return {"chat_format": chosen}
    hint = tr("A hub id, a model's address or a folder")
    typed = st.text_input(tr("Where its tokenizer is"), model, placeholder=hint)
    try:
        return look_up(typed, catalog, user())
    except UserError as error:
        st.caption(plain(error.message))
        return None


@guarded
def _add(values: dict[str, Any]) -> None:
    if st.session_state.pop(FOUND, None):  # A double click arrives twice.
        saved = catalog_editor().edit([adding(session.workspace().catalog(), values)])
        announce_saved(saved, msg("Saved. Its card is the last one."))
