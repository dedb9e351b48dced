"""Chat's draft, and the conversation that a tab has open.

A conversation is stored from its first message on, with its columns. Until then the draft has them.
"""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import streamlit as st
from pydantic import BaseModel, Field

from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import Message, msg
from compare.chat.columns import Column, offer_in
from compare.chat.conversation import Conversation
from files.documents import Attachment
from ui import session
from ui.navigation import go_to
from ui.sign_in.identity import user
from ui.state.drafts import PageDraft, draft_of
from ui.state.tab import after_actions, held

GONE = msg("That conversation was deleted, or belongs to another browser.")


class NewConversation(BaseModel):
    """A conversation in which nothing has been asked yet."""

    columns: list[Column] = Field(min_length=1)
    system_prompt: str | None = None
    blind: bool = False
    waiting: list[str] = Field(default_factory=list)
    documents: list[Attachment] = Field(default_factory=list)

    @classmethod
    def of(cls, conversation: Conversation) -> "NewConversation":
        return cls(
            columns=deepcopy(conversation.columns),
            system_prompt=conversation.system_prompt,
            blind=conversation.blind,
            waiting=list(conversation.waiting),
            documents=list(conversation.documents),
        )


class ChatDraft(PageDraft):
    page = "chat"

    order: Literal["in turn", "together"] = "in turn"
    new_conversation: NewConversation | None = None
    # What is in the box and has not been set yet, by the conversation's id.
    typed_system_prompts: dict[str, str] = Field(default_factory=dict, exclude=True)
    # What is in the boxes for an assistant's other columns, by header.
    cells: dict[str, str] = Field(default_factory=dict, exclude=True)
    # The first of the earlier turns that are shown, by the conversation's id.
    earlier_turns_from: dict[str, int] = Field(default_factory=dict, exclude=True)


@dataclass
class OpenChat:
    conversation: Conversation | None = None
    id_in_draft: str | None = None  # Of the conversation that the draft's new one stands for.
    as_offered: NewConversation | None = None  # How a new conversation began, with no choice made.
    awaits_readiness: bool = False  # Whether its models were offered before any was looked at.
    # What a change to the catalogue did to its columns, and how many turns it had by then.
    mending_notes: list[Message] = field(default_factory=list)
    mended_at: tuple[str, int] = ("", 0)


def open_conversation(catalog: Catalog) -> Conversation:
    """Returns the tab's conversation, and names it in the address so that a reload finds it."""
    chat = held(OpenChat)
    linked_model = st.query_params.get("model")
    if linked_model in catalog.models:  # A link to a chat with that model alone.
        chat.conversation = session.workspace().new_conversation(
            [Column(linked_model)], user=user()
        )
        del st.query_params["model"]
    if chat.conversation is None or not chat.conversation.belongs_to(user()):
        chat.conversation = _named_in_address() or _new_conversation(catalog)
    conversation = chat.conversation
    conversation.catch_up()
    if conversation.turns and st.query_params.get("chat") != conversation.id:
        st.query_params["chat"] = conversation.id
    elif not conversation.turns and "chat" in st.query_params:
        del st.query_params["chat"]
    return conversation


def _named_in_address() -> Conversation | None:
    conversation_id, found = st.query_params.get("chat", ""), None
    with suppress(UserError):  # An unusable history must not stop a chat.
        found = session.workspace().conversation(conversation_id, user())
    if conversation_id and not found:
        st.toast(str(GONE), icon=":material/info:", duration="long")
    return found


def _new_conversation(catalog: Catalog) -> Conversation:
    """Starts the draft's conversation, else one like the user's last, else one for a newcomer."""
    chat, workspace = held(OpenChat), session.workspace()
    if drafted := draft_of(ChatDraft).new_conversation:
        new = workspace.new_conversation(deepcopy(drafted.columns), drafted.system_prompt, user())
        new.blind, new.documents = drafted.blind, list(drafted.documents)
        new.waiting.extend(drafted.waiting)
        new.paused = bool(new.waiting)
        chat.id_in_draft = new.id
        return new
    # A precision is part of which model a column has. Its other settings were for one conversation.
    columns = [
        Column(column.model, dict(offer_in(column, catalog)))
        for column in session.last_columns(catalog)
    ]
    chat.awaits_readiness = not columns
    columns = columns or [Column(model) for model in session.usual_models(catalog)]
    new = workspace.new_conversation(columns, user=user())
    chat.as_offered = NewConversation.of(new)
    return new


def keep_conversation(conversation: Conversation) -> None:
    """Has what is set for the next turn stored: with the conversation, or else in the draft."""
    chat, draft = held(OpenChat), draft_of(ChatDraft)
    conversation.keep_next_turns()
    now = NewConversation.of(conversation)
    if not conversation.turns and (now != chat.as_offered or draft.new_conversation):
        draft.new_conversation, chat.id_in_draft = now, conversation.id
    elif chat.id_in_draft == conversation.id:
        draft.new_conversation = None


def shown_conversation() -> Conversation:
    """Returns, for an action, the conversation that the page shows. Any change is then stored."""
    conversation = held(OpenChat).conversation
    if conversation is None:
        raise UserError(GONE)
    after_actions(partial(conversation.keep_changes_by, user()))
    return conversation


def shown_column(column_id: str) -> Column:
    for column in shown_conversation().columns:
        if column.id == column_id:
            return column
    raise UserError("That column has been removed.")


def still_open(conversation_id: str) -> Conversation:
    """Returns the conversation for an action on a turn, unless it was deleted meanwhile."""
    conversation, workspace = shown_conversation(), session.workspace()
    if conversation.id == conversation_id and workspace.was_deleted(conversation):
        workspace.delete_conversation(conversation.id, user())  # Which gives it a new id.
    if conversation.id != conversation_id:
        raise UserError(GONE)
    return conversation


def go_to_conversation(conversation_id: str) -> None:
    held(OpenChat).conversation = None
    go_to("chat", chat=conversation_id)


def start_chat(columns: list[Column]) -> None:
    held(OpenChat).conversation = session.workspace().new_conversation(columns, user=user())
    go_to("chat")


def start_afresh(system_prompt: str | None) -> None:
    """Opens the same columns with no history. The old conversation stays stored."""
    old = shown_conversation()
    old.abandon()
    old.keep_next_turns()
    columns = [replace(column, overrides=dict(column.overrides)) for column in old.columns]
    new = session.workspace().new_conversation(columns, system_prompt, user())
    new.blind, new.documents = old.blind, list(old.documents)
    held(OpenChat).conversation = new
