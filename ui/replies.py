"""One reply: its text, its figures, and the settings that the engine got."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from common.i18n import joined, msg, tr
from compare import wording
from compare.chat.turns import Reply
from compare.reports.answers import answer_text
from history.records import Record
from runs.passages import passages_in
from scoring.fields import is_object
from ui.documents import draw_passages_button
from ui.live import LivePart, live_progress
from ui.state import inputs
from ui.text import plain, rich
from ui.widgets import show_error, show_warning, side_by_side, text_table

REASONING_SHOWN = 200


def draw_reply(
    reply: Reply,
    retry: Callable[[], None] | None = None,
    letter: str = "",  # What it was called while its name was hidden.
    prompt_sent: bool = True,
    notes: Sequence[str] = (),  # What tells it from the other answers of the same name.
    has_fields: bool = False,  # Whether its JSON is to be shown as a line for each field.
) -> list[LivePart]:
    if reply.running and not reply.failed_retry:
        return _running(reply, letter)
    _finished(reply.record, letter, notes, has_fields)
    if failed := reply.failed_retry:
        stays = msg("The retry gave no whole answer, so this one stays.")
        show_warning(
            joined(stays, failed.error or wording.ENDINGS[failed.finish_reason or "error"][0])
        )
        if failed.text:
            _text_view(tr("What the retry wrote"), "notes", f"retried-{failed.id}", failed.text)
    if reply.elsewhere:
        st.caption(tr("Another Abreast is still writing this. Reload to see more."))
    else:
        _actions(reply.record, retry, prompt_sent)
    return []


def _heading(record: Record, letter: str, slot: DeltaGenerator, notes: Sequence[str] = ()) -> None:
    name = " · ".join(filter(None, (letter, record.label.strip())))
    details = " · ".join([tr("run by {engine}", engine=wording.ran_on(record)), *notes])
    slot.markdown(f"**{plain(name)}** &nbsp; :gray[:small[{plain(details)}]]")


def _reasoning(record: Record, slot: DeltaGenerator) -> None:
    """Draws the end of the reasoning while it is being written, and then all of it in a fold."""
    if not record.reasoning:
        slot.empty()
    elif record.text or record.ended_at or record.finish_reason:
        slot.expander(tr("Reasoning"), icon=":material/psychology:").text(record.reasoning)
    else:
        latest = " ".join(record.reasoning[-REASONING_SHOWN:].split())
        slot.caption(f":material/psychology: {plain(latest)}")


def _running(reply: Reply, letter: str) -> list[LivePart]:
    record, job = reply.record, reply.job
    assert job

    def draw_text(slot: DeltaGenerator) -> None:
        slot.markdown(rich(record.text), anchors=False)

    with st.container():  # The text is redrawn alone, as each redraw takes CPU from the model.
        heading = LivePart(job, lambda: wording.ran_on(record), partial(_heading, record, letter))
        reasoning = LivePart(
            job, lambda: (len(record.reasoning), bool(record.text)), partial(_reasoning, record)
        )
        text = LivePart(job, lambda: len(record.text), draw_text)
        return [heading, reasoning, text, live_progress(job)]


def _finished(record: Record, letter: str, notes: Sequence[str], has_fields: bool) -> None:
    with st.container():  # As in a running reply, so that its text stays in place.
        _heading(record, letter, st.empty(), notes)
        _reasoning(record, st.empty())
        if has_fields and is_object(record.text.strip()):
            lines = answer_text(record.text.strip()).splitlines()
            st.markdown("  \n".join(map(plain, lines)))
        elif record.text:
            st.markdown(rich(record.text), anchors=False)
    if record.error:
        show_error(record.error)
    for remark in wording.remarks(record):
        st.caption(f":material/info: {plain(remark)}")
    with side_by_side(gap="xsmall"):
        for fact in wording.facts(record):
            st.caption(fact.text, help=fact.explanation, width="content")


def _actions(record: Record, retry: Callable[[], None] | None, prompt_sent: bool) -> None:
    with side_by_side():
        if retry:
            icon, key = ":material/refresh:", f"retry-{record.id}"
            inputs.button(tr("Retry"), retry, icon=icon, type="tertiary", key=key)
        if record.text:
            _text_view(tr("Raw text"), "content_copy", f"raw-{record.id}", record.text)
        if passages := passages_in(record.messages):
            draw_passages_button(passages, f"passages-{record.id}")
        if record.submitted_at is not None:
            _settings_view(record)
        if record.sent_prompt and prompt_sent:
            _text_view(tr("Prompt sent"), "code", f"sent-{record.id}", record.sent_prompt)


def _text_view(label: str, icon: str, key: str, text: str) -> None:
    view = st.popover(label, icon=f":material/{icon}:", type="tertiary", key=key, on_change="rerun")
    if view.open:
        view.code(text, language=None, wrap_lines=True)


def _settings_view(record: Record) -> None:
    label, icon, key = tr("Settings used"), ":material/tune:", f"used-{record.id}"
    view = st.popover(label, icon=icon, type="tertiary", key=key, on_change="rerun")
    if view.open:
        with view:
            headings = (tr("Setting"), tr("Value"))
            rows = wording.settings_used(record)
            text_table([dict(zip(headings, row, strict=True)) for row in rows])
