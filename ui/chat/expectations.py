"""What to expect of each column's model, and the ways on when it cannot run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import streamlit as st

from assistants.room import DocumentFit, document_fit
from backends.kinds import BACKENDS
from backends.preview import Preview
from catalog.schema import Catalog, Entry
from common.i18n import Message, tr
from common.units import size_text
from compare.chat.columns import Column
from compare.chat.conversation import Conversation
from compare.chat.documents import SPARE_TOKENS, task_with
from compare.previews import Readiness
from runs.forcing import cannot_force, forcing_offer
from scoring.case import Case
from ui import session
from ui.chat.column_actions import change_model, change_setting, take_offer
from ui.chat.draft import NewConversation, OpenChat
from ui.documents import draw_room
from ui.models.draft import ModelsDraft
from ui.navigation import go_to
from ui.pickers import offer_names
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import show_warning, side_by_side


def start_on_models_that_run(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    """Gives a newcomer's columns the readiest models, unless they have been changed or used.

    Returns the entries of which nothing is known yet.
    """
    chat = held(OpenChat)
    is_as_offered = chat.as_offered and chat.as_offered.columns == conversation.columns
    if conversation.turns or not (chat.awaits_readiness and is_as_offered):
        return []
    readiness = session.workspace().previews.readiness
    unknown = [entry for entry in catalog.models.values() if readiness(entry) == Readiness.UNKNOWN]
    if unknown:
        return unknown
    for column, model in zip(conversation.columns, session.most_promising(catalog), strict=False):
        column.model = model
    chat.awaits_readiness, chat.as_offered = False, NewConversation.of(conversation)
    return []


def draw_expectations(
    column: Column, entry: Entry, seen: Preview, other_model: tuple[str, str] | None
) -> None:
    """Says what a model needs, and offers a lighter precision or another model if it cannot run.

    `other_model` is the id and name of a model that works.
    """
    if seen.inspected:
        lines = [str(notice) for notice in seen.notices]
        if seen.footprint.download:
            size = size_text(seen.footprint.download)
            lines.append(tr("Your first message downloads it ({size}).", size=size))
            if entry.licence:
                lines.append(tr("Licence: {licence}.", licence=entry.licence))
        st.caption(plain(" ".join([*lines, str(seen.summary())])))
        if seen.problem:
            # The problem also names the lighter settings, for which there is a button here.
            show_warning(seen.shortage() if seen.lighter else seen.problem)
    if seen.lighter:
        _offer_button(column, seen.lighter, f"lighter-{column.id}")
    elif seen.problem and other_model:
        model, name = other_model
        label = plain(tr("Use {other}", other=name))
        inputs.button(label, change_model, column.id, model, key=f"other-{column.id}")


def _offer_button(column: Column, offer: Mapping[str, str], key: str) -> None:
    [(offered, name)] = offer_names([offer]).items()
    inputs.button(tr("Use {other}", other=name), take_offer, column.id, offered, key=key)


def draw_obstacles(conversation: Conversation, column: Column, entry: Entry, seen: Preview) -> None:
    """Says how much room the document takes, and warns of a form that the engine cannot force."""
    if not seen.inspected:
        return
    if room := _room_in(conversation, entry, session.catalog_with_assistants(), seen):
        draw_room(room, column.id, partial(change_setting, column.id, "context_length"))
    if obstacle := cannot_force(replace(seen.variant, entry=entry)):
        show_warning(obstacle)
        offer = forcing_offer(entry)
        if offer and offer["backend"] != entry.backend:
            _offer_button(column, offer, f"forcing-{column.id}")


def has_room(conversation: Conversation, catalog: Catalog) -> bool:
    """Returns whether its documents fit in every model of which that is known."""
    for column in conversation.columns:
        entry = conversation.entry_for(column, catalog)
        preview = session.workspace().previews.inspected(entry)
        room = _room_in(conversation, entry, catalog, preview) if preview else None
        if room and not room.fits:
            return False
    return True


def _room_in(
    conversation: Conversation, entry: Entry, catalog: Catalog, preview: Preview
) -> DocumentFit | None:
    if not conversation.documents:
        return None
    task = task_with(conversation.documents, entry, catalog, preview)
    return document_fit(task, [Case("")], entry, preview, SPARE_TOKENS)


def working_models(conversation: Conversation, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Yields the id and name of each model that can run and has no column, the readiest first."""
    readiness, names = session.workspace().previews.readiness, catalog.names()
    taken = {column.model for column in conversation.columns}
    for model in session.most_promising(catalog):
        if model not in taken and readiness(catalog.models[model]) < Readiness.UNKNOWN:
            yield model, names[model]


def draw_unreachable(conversation: Conversation, problems: dict[str, Message]) -> None:
    """Warns of the problems, which are by model name, once for each cause.

    A problem that the last reply has told is left out.
    """
    replies = [reply for turn in conversation.turns[-1:] for reply in turn.replies.values()]
    told = {str(reply.record.error) for reply in replies}
    alike: dict[str, list[str]] = {}
    for name, problem in problems.items():
        if str(problem) not in told:
            alike.setdefault(_wording(problem), []).append(name)
    for first, *others in alike.values():
        also = tr("The same goes for {models}.", models=", ".join(others)) if others else ""
        show_warning(f"{problems[first]} {also}".strip())


def draw_server_offer(conversation: Conversation, catalog: Catalog) -> None:
    """Points to adding a server, if no model is here and no column's can be downloaded."""
    readiness = session.workspace().previews.readiness
    replies = [reply for turn in conversation.turns[-1:] for reply in turn.replies.values()]
    failed = {reply.record.model for reply in replies if reply.record.error}

    def cannot_be_downloaded(entry: Entry) -> bool:
        download_failed = readiness(entry) == Readiness.TO_DOWNLOAD and entry.id in failed
        return download_failed or readiness(entry) == Readiness.UNREACHABLE

    entries = [catalog.entry(column.model) for column in conversation.columns]
    local = [entry for entry in entries if BACKENDS[entry.backend].local]
    if conversation.running or not local or not all(map(cannot_be_downloaded, local)):
        return
    if any(readiness(entry) == Readiness.READY for entry in catalog.models.values()):
        return
    with side_by_side():
        advice = tr(
            "If models cannot be downloaded here, Abreast can use one that runs on a server, "
            "such as Ollama, vLLM or DashScope."
        )
        st.caption(advice, width="content")
        if user().admin:
            inputs.button(tr("Add a server"), _go_to_adding_a_server, icon=":material/dns:")
        else:
            st.caption(tr("Ask an admin to add a server on the Models page."), width="content")


def _go_to_adding_a_server() -> None:
    draft_of(ModelsDraft).kind = "server"
    go_to("models")


def _wording(message: Message) -> str:
    """Returns a message's text without the names that are filled in."""
    inner = (value for value in message.values.values() if isinstance(value, Message))
    return message.template + "".join(map(_wording, inner))
