"""What to expect of each column's model, and the ways on when it cannot run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import streamlit as st

from assistants.room import Room
from backends.preview import Preview
from catalog.schema import Catalog, Entry
from common.i18n import Message, tr
from common.units import size_text
from compare.chat.columns import Column
from compare.chat.conversation import Conversation
from compare.previews import Readiness
from runs.forcing import cannot_force, forcing_offer
from ui import session
from ui.documents import draw_room
from ui.pickers import offer_names
from ui.text import plain
from ui.widgets import show_warning


def start_on_models_that_run(conversation: Conversation, catalog: Catalog) -> list[Entry]:
    """A newcomer's columns follow what is found out, until they are changed or used.

    Returns the entries of which nothing is known yet.
    """
    if conversation.turns or st.session_state.get("unpicked") != session.picked(conversation):
        return []
    readiness = session.workspace().previews.readiness
    if unknown := [e for e in catalog.models.values() if readiness(e) == Readiness.UNKNOWN]:
        return unknown
    for column, model in zip(conversation.columns, session.most_promising(catalog), strict=False):
        column.model = model
    del st.session_state["unpicked"]
    session.take_as_usual(conversation)
    return []


def draw_expectations(
    column: Column, entry: Entry, seen: Preview, other_model: tuple[str, str] | None
) -> None:
    """`other_model` is the id and name of one that works."""
    if seen.inspected:
        lines = [str(notice) for notice in seen.notices]
        if seen.footprint.download:
            size = size_text(seen.footprint.download)
            lines.append(tr("Your first message downloads it ({size}).", size=size))
            lines += [tr("Licence: {licence}.", licence=entry.licence)] if entry.licence else []
        st.caption(plain(" ".join([*lines, str(seen.summary())])))
        if seen.problem:
            show_warning(seen.problem)
    if seen.lighter:
        [name] = offer_names([seen.lighter]).values()
        take = partial(column.take, seen.lighter)
        st.button(tr("Use {other}", other=name), key=f"lighter-{column.id}", on_click=take)
    elif seen.problem and other_model:
        swap = partial(column.change_model, other_model[0])
        st.button(
            plain(tr("Use {other}", other=other_model[1])), key=f"other-{column.id}", on_click=swap
        )


def draw_obstacles(conversation: Conversation, column: Column, entry: Entry, seen: Preview) -> None:
    """The room that the document takes, and a form that the engine cannot force."""
    if not seen.inspected:
        return
    if document := conversation.document:
        raise_to = partial(column.set, "context_length")
        draw_room(Room.of(document, entry, seen), column.id, raise_to)
    if obstacle := cannot_force(replace(seen.variant, entry=entry)):
        show_warning(obstacle)
        if (offer := forcing_offer(entry)) and offer["backend"] != entry.backend:
            [name] = offer_names([offer]).values()
            take = partial(column.take, offer)
            st.button(tr("Use {other}", other=name), key=f"forcing-{column.id}", on_click=take)


def has_room(conversation: Conversation, catalog: Catalog) -> bool:
    """For its document, in every model of which that is known."""
    entries = [conversation.entry_for(column, catalog) for column in conversation.columns]
    seen = map(session.workspace().previews.inspected, entries)
    document, known = conversation.document, zip(entries, seen, strict=True)
    return all(Room.of(document, entry, one).fits for entry, one in known if one and document)


def working_models(conversation: Conversation, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Those that no column has, the most promising first."""
    readiness, names = session.workspace().previews.readiness, catalog.names()
    taken = {column.model for column in conversation.columns}
    free = (model for model in session.most_promising(catalog) if model not in taken)
    yield from ((m, names[m]) for m in free if readiness(catalog.models[m]) < Readiness.UNKNOWN)


def draw_unreachable(conversation: Conversation, problems: dict[str, Message]) -> None:
    """By model. Each cause is told once, and not at all where the last reply has told it."""
    replies = [reply for turn in conversation.turns[-1:] for reply in turn.replies.values()]
    told = {str(reply.record.error) for reply in replies}
    alike: dict[str, list[str]] = {}
    for name, problem in problems.items():
        if str(problem) not in told:
            alike.setdefault(_wording(problem), []).append(name)
    for first, *others in alike.values():
        also = tr("The same goes for {models}.", models=", ".join(others)) if others else ""
        show_warning(f"{problems[first]} {also}".strip())


def _wording(message: Message) -> str:
    """Without the names that are filled in."""
    inner = (value for value in message.values.values() if isinstance(value, Message))
    return message.template + "".join(map(_wording, inner))
