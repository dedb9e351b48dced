"""What a task asks of the chosen models: an engine that can force, and room for a document."""

from collections.abc import Sequence

import streamlit as st

from assistants.prompts import applied
from assistants.room import room_in
from assistants.task import Task
from backends.kinds import backend_rules
from backends.preview import Preview
from catalog.overrides import with_overrides
from catalog.schema import Entry
from common.i18n import tr
from compare.evaluation.spec import EvaluationSpec
from runs.forcing import cannot_force, forcing_offer
from ui import session
from ui.choose.task.state import change_task
from ui.documents import draw_room
from ui.pickers import offer_names
from ui.text import plain


def on_engines_that_force(task: Task, entries: Sequence[Entry]) -> tuple[Entry, ...]:
    expected = session.workspace().registry.fallbacks.expected
    variants = [expected(applied(task, entry)) for entry in entries]
    unable = {one.entry.id: one for one in variants if cannot_force(one)}
    offered = {model: offer for model, one in unable.items() if (offer := forcing_offer(one.entry))}
    if not offered:
        return tuple(entries)
    label = tr(
        "{backends} cannot force an answer, so run {models} at {other}",
        backends=", ".join(dict.fromkeys(unable[model].backend for model in offered)),
        models=", ".join(unable[model].entry.name for model in offered),
        other=", ".join(offer_names(offered.values()).values()),
    )
    is_taken = st.checkbox(plain(label), True, key="choose-forcing", persist_state="session")
    return tuple(
        with_overrides(entry, offered[entry.id], backend_rules())
        if is_taken and entry.id in offered
        else entry
        for entry in entries
    )


def draw_rooms(spec: EvaluationSpec, previews: Sequence[Preview]) -> bool:
    """Whether every model has room for the document."""
    fits = True
    for place, (entry, seen) in enumerate(zip(spec.entries, previews, strict=False)):
        if room := room_in(spec.task, spec.cases, entry, seen):
            draw_room(room, str(place), lambda size: change_task(context_length=size), entry.name)
            fits &= room.fits
    return fits
