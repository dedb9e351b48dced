"""Adding a model that runs on a server, by the server's address."""

from dataclasses import dataclass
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
from ui.models.draft import ModelsDraft
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import one_line_form

HOW_TO_SET_A_KEY = msg(
    "Abreast never stores a key. In the terminal, type export CLUSTER_API_KEY=your-key, and start "
    "Abreast from there. Then give only the name CLUSTER_API_KEY here."
)


@dataclass
class _ConnectionTest:
    is_asked_for: bool = False
    tested: tuple[str, str] | None = None  # The address and the key's variable.
    server: Server | None = None


def draw_adding_server(catalog: Catalog) -> None:
    draft, test = draft_of(ModelsDraft), held(_ConnectionTest)
    with one_line_form("server"):
        address = inputs.field(draft, "server_address")
        inputs.text(tr("Server address"), address, placeholder="http://127.0.0.1:8000/v1")
        inputs.text(tr("Key's variable, if it wants a key"), inputs.field(draft, "key_variable"))
        inputs.button(tr("Test the connection"), _ask_for_test, icon=":material/cable:")
    st.caption(plain(HOW_TO_SET_A_KEY))
    if test.is_asked_for:
        with st.spinner(tr("Connecting to the server")):
            test.is_asked_for, test.server = False, None
            test.tested = draft.server_address, draft.key_variable
            test.server = probe(*test.tested, user())
    if server := _tested_server(draft):
        _draw_offer(draft, server, catalog)


def _ask_for_test() -> None:
    """Has the page test the connection as it is drawn, where it can show that it is waiting."""
    held(_ConnectionTest).is_asked_for = True


def _tested_server(draft: ModelsDraft) -> Server | None:
    """Returns the server that answered, unless another address has been typed since."""
    test = held(_ConnectionTest)
    return test.server if test.tested == (draft.server_address, draft.key_variable) else None


def _draw_offer(draft: ModelsDraft, server: Server, catalog: Catalog) -> None:
    backend = BACKENDS[server.values["backend"]]
    found = tr(
        "Connected ({backend}). Models: {count}.", backend=backend.name, count=len(server.models)
    )
    st.success(plain(f"{found} {server.remark or ''}"), icon=":material/check:")
    if not server.models:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {model: model for model in server.models}
        inputs.select(tr("Model on the server"), inputs.field(draft, "server_model"), names)
        if backend.also_one_of:
            _draw_prompting(draft, catalog)
        inputs.button(tr("Add"), _add, icon=":material/add:", type="primary", key="add-server")


def _draw_prompting(draft: ModelsDraft, catalog: Catalog) -> None:
    """Asks for the prompts' format, as this kind of server takes finished prompts."""
    formats = {"": tr("The model's own template")} | {name: name for name in CHAT_FORMATS}
    if inputs.select(tr("Prompt format"), inputs.field(draft, "chat_format"), formats):
        return
    tokenizer = inputs.entry(draft.tokenizers, draft.server_model, default=draft.server_model)
    hint = tr("A hub id, a model's address or a folder")
    inputs.text(tr("Where its tokenizer is"), tokenizer, placeholder=hint)
    try:
        _prompting_values(draft, catalog)
    except UserError as error:
        st.caption(plain(error.message))


def _prompting_values(draft: ModelsDraft, catalog: Catalog) -> dict[str, Any]:
    if draft.chat_format:
        return {"chat_format": draft.chat_format}
    return look_up(draft.tokenizers.get(draft.server_model, draft.server_model), catalog, user())


def _add() -> None:
    draft, test, catalog = draft_of(ModelsDraft), held(_ConnectionTest), session.catalog_in_use()
    if test.server is None:  # The second of a double click.
        return
    server = _tested_server(draft)
    if server is None:
        raise UserError("Nothing was added, as the address has changed. Test the connection first.")
    backend, model = BACKENDS[server.values["backend"]], draft.server_model
    values = {"label": model.rstrip("/").rpartition("/")[2][:80], **server.values}
    if "remote_model" in backend.honours:
        values["remote_model"] = model
    if backend.also_one_of:
        values |= _prompting_values(draft, catalog)
    saved = catalog_editor().edit([adding(session.workspace().catalog(), values)])
    announce_saved(saved, msg("Saved. Its card is the last one."))
    test.server = None
