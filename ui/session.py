"""What pages share: the process's workspace, and this browser's conversation."""

import threading
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import streamlit as st

from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from common.logs import log_to_file
from compare.chat.columns import Column
from compare.chat.conversation import Conversation
from compare.previews import Readiness
from compare.speed.plan import Plan
from files.documents import Document
from manage.workspace import Workspace
from ui.notices import toast
from ui.sign_in.identity import user

MAX_COLUMNS = 4
SETUP = "kept-chat"

_lock = threading.Lock()
_workspace: Workspace | None = None


def workspace() -> Workspace:
    global _workspace
    with _lock:
        if _workspace is None:
            log_to_file()
            _workspace = Workspace()
        return _workspace


def close_workspace() -> None:
    global _workspace
    with _lock:
        if _workspace:
            _workspace.close()
        _workspace = None


def conversation(models: Catalog) -> Conversation:
    """The address names it, so a reloaded tab comes back to it."""
    held: Conversation | None = st.session_state.get("conversation")
    if (model := st.query_params.get("model")) in models.models:  # A link to a chat with it alone.
        held = st.session_state.conversation = workspace().new_conversation(
            [Column(model)], user=user()
        )
        del st.query_params["model"]
    if held is None or not held.belongs_to(user()):  # An admin may have signed out since.
        found = None
        with suppress(UserError):  # An unusable history must not stop a chat.
            found = workspace().conversation(st.query_params.get("chat", ""), user())
        if not found and st.query_params.get("chat"):
            lost = tr("That conversation was deleted, or belongs to another browser.")
            st.toast(lost, icon=":material/info:", duration="long")
        st.session_state.conversation = found or _new_conversation(models)
    current: Conversation = st.session_state.conversation
    current.catch_up()
    if current.turns and st.query_params.get("chat") != current.id:
        st.query_params["chat"] = current.id
    elif not current.turns and "chat" in st.query_params:
        del st.query_params["chat"]
    return current


def _new_conversation(models: Catalog) -> Conversation:
    """As this browser had set one up without asking anything, else with the usual models."""
    if setup := st.session_state.get(SETUP):
        columns = [Column(**column) for column in deepcopy(setup["columns"])]
        new = workspace().new_conversation(columns, setup["system_prompt"], user())
        new.blind, st.session_state.setup_of = setup["blind"], new.id
        new.document = Document(*setup["document"]) if setup.get("document") else None
        new.waiting.extend(setup.get("waiting", ()))
        new.paused = bool(new.waiting)
        return new
    columns = [Column(model) for model in last_models(models) or usual_models(models)]
    new = workspace().new_conversation(columns, user=user())
    if not last_models(models):
        st.session_state.unpicked = picked(new)
    take_as_usual(new)
    return new


def take_as_usual(held: Conversation) -> None:
    """Nobody chose these columns, so they are not worth keeping."""
    st.session_state.usual_setup = _setup(held)


def _setup(held: Conversation) -> dict[str, Any]:
    columns = [{"model": one.model, "overrides": dict(one.overrides)} for one in held.columns]
    shared = {
        "system_prompt": held.system_prompt,
        "blind": held.blind,
        "waiting": list(held.waiting),
    }
    return {"columns": columns, **shared, "document": list(held.document or ())}


def keep_setup(held: Conversation) -> None:
    """A stored conversation keeps its own. Until then, the browser's state does."""
    state = st.session_state
    held.keep_next_turns()
    if not held.turns and (_setup(held) != state.get("usual_setup") or state.get(SETUP)):
        state[SETUP], state.setup_of = _setup(held), held.id
    elif state.get("setup_of") == held.id:
        state[SETUP] = None


def held_conversation() -> Conversation:
    """For callbacks. Streamlit keeps each for as long as the tab, so they must hold no replies."""
    held: Conversation = st.session_state.conversation
    return held


def still_open(conversation_id: str) -> Conversation:
    """For a callback that acts on a turn, which may have been deleted since it was drawn."""
    held = held_conversation()
    if held.id == conversation_id and workspace().was_deleted(held):
        workspace().delete_conversation(held.id, user())
    if held.id != conversation_id:
        raise UserError("That conversation was deleted, or belongs to another browser.")
    return held


def picked(conversation: Conversation) -> list[tuple[str, str]]:
    return [(column.id, column.model + repr(column.overrides)) for column in conversation.columns]


def go_to(page: str, **query: str) -> None:
    st.switch_page(st.session_state.pages[page], query_params=query)


def open_conversation(conversation_id: str) -> None:
    st.session_state.pop("conversation", None)
    go_to("chat", chat=conversation_id)


def start_chat(columns: list[Column]) -> None:
    st.session_state.conversation = workspace().new_conversation(columns, user=user())
    go_to("chat")


def start_speed_test(plan: Plan, models: Catalog) -> None:
    try:
        run = workspace().runner.start(workspace().speed_tests.prepare(plan, models, user().id))
    except UserError as error:
        toast(error.message)
    else:
        go_to("speed", run=run.result.id)


def start_afresh(system_prompt: str | None) -> None:
    """The same columns with no history. The old conversation stays stored."""
    old: Conversation = st.session_state.conversation
    old.waiting.clear()
    old.stop()
    old.keep_next_turns()
    columns = [replace(column, overrides=dict(column.overrides)) for column in old.columns]
    new = workspace().new_conversation(columns, system_prompt, user())
    st.session_state.conversation = new
    new.blind, new.document = old.blind, old.document


def usual_models(models: Catalog) -> list[str]:
    """The models of the last conversation, else the first two that can run."""
    return list(dict.fromkeys(last_models(models))) or most_promising(models)[:2]


def most_promising(models: Catalog) -> list[str]:
    """Until all are known, only those that cannot run move, or the order would be one of luck."""
    found = {model: workspace().previews.readiness(entry) for model, entry in models.models.items()}
    best = Readiness.UNKNOWN if Readiness.UNKNOWN in found.values() else Readiness.READY
    return sorted(found, key=lambda model: max(found[model], best))


def last_models(models: Catalog) -> list[str]:
    used: list[str] = []
    with suppress(UserError):
        for latest in workspace().conversations.latest(user(), limit=1):
            used = [
                column["model"] for column in latest.columns if column["model"] in models.models
            ]
    return used[:MAX_COLUMNS]
