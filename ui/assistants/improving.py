"""Improve it: the change that is not saved, checking it, and saving it as the next version."""

from collections.abc import Sequence

import streamlit as st

from assistants.answer_columns import fields_in
from assistants.saved import SavedAssistant
from common.i18n import Message, joined, msg, tr
from compare.changes.comparison import ComparedRow, Comparison
from compare.changes.pending import Pending
from compare.changes.run import CheckRun
from files.editing.values import text_of
from scoring.words import shortened
from ui import session
from ui.assistants.corrected_sheet import draw_corrected_sheet
from ui.assistants.draft import IMPROVE, AssistantsDraft
from ui.assistants.progress import draw_progress
from ui.assistants.renaming import draw_renaming
from ui.live import LivePart
from ui.notices import announce
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import fold, show_error, side_by_side, text_table

COMPARED_ROWS_SHOWN = 50


def refusal_to_change(saved: SavedAssistant) -> Message | None:
    if session.workspace().changes.may_change(saved, user()):
        return None
    if user().admin:
        return msg("Its rows are private, so only whoever saved it can change it.")
    return msg("Only an admin can correct an assistant.")


def draw_improving(saved: SavedAssistant) -> list[LivePart]:
    workspace = session.workspace()
    if refusal := refusal_to_change(saved):
        st.info(plain(refusal), icon=":material/lock:")
        return []
    running = workspace.runner.running(CheckRun)
    if running and running.name == saved.name:
        doing = tr("Scoring the saved version and the changed one on the same rows")
        return draw_progress(doing, running.job)
    if pending := workspace.changes.pending(saved.name):
        _draw_pending(pending)
    else:
        st.markdown(
            tr(
                "Correct the rows of an answered sheet, or make a change below. "
                "The assistant stays as it is until you have checked the change and saved it."
            )
        )
    left, right = st.columns(2, gap="large")
    with left:
        draw_corrected_sheet(saved.name)
    with right:
        draw_renaming(saved.name)
    return []


def check_button(saved: SavedAssistant) -> None:
    """Draws the way from a sheet's rows to Improve it, once there is something to check."""
    pending = None if refusal_to_change(saved) else session.workspace().changes.pending(saved.name)
    if pending:
        label = tr("See what changed") if pending.comparison else tr("Check again")
        inputs.button(label, _check_again, saved.name, icon=":material/fact_check:")


def _draw_pending(pending: Pending) -> None:
    name, comparison = pending.saved.name, pending.comparison
    with st.container(border=True, key="pending"):
        st.markdown(f"**{tr('Not saved')}** &nbsp; {plain(joined(*pending.described()))}")
        last = session.workspace().runner.latest(CheckRun)
        if comparison:
            _draw_comparison(comparison)
        elif last and last.name == name and last.result.problem:
            show_error(last.result.problem)
        with side_by_side():
            if comparison:
                label = tr("Save as version {version}", version=pending.saved.version + 1)
                inputs.button(label, _save, name, type="primary")
            else:
                icon = ":material/fact_check:"
                inputs.button(tr("Check again"), _check_again, name, icon=icon, type="primary")
            with st.popover(tr("Discard"), type="tertiary", key="discard"):
                st.text(tr("Discard all corrections and new names that are not saved?"))
                inputs.button(tr("Discard them"), _discard, name, type="primary")
            if not comparison:
                st.caption(tr("It shows what the change fixes and what it breaks."))


def _draw_comparison(comparison: Comparison) -> None:
    show = st.warning if len(comparison.broken) > len(comparison.fixed) else st.info
    show(plain(joined(*comparison.described())))
    broken, fixed = comparison.broken, comparison.fixed
    _draw_rows(tr("Rows that it broke: {count:,}", count=len(broken)), "broken", broken)
    _draw_rows(tr("Rows that it fixed: {count:,}", count=len(fixed)), "fixed", fixed)


def _draw_rows(label: str, key: str, rows: Sequence[ComparedRow]) -> None:
    opened = fold(label, key) if rows else None
    if not opened:
        return
    with opened:
        text_table(
            [
                {
                    tr("Question"): shortened(row.text, 200),
                    tr("Expected answer"): _in_words(row.expected),
                    tr("Before the change"): _in_words(row.saved_answer),
                    tr("After the change"): _in_words(row.changed_answer),
                }
                for row in rows[:COMPARED_ROWS_SHOWN]
            ]
        )
        if len(rows) > COMPARED_ROWS_SHOWN:
            st.caption(tr("And {count} more.", count=len(rows) - COMPARED_ROWS_SHOWN))


def _in_words(answer: str) -> str:
    """Returns an answer's fields on a line each, or else its text."""
    found = fields_in(answer)
    lines = [f"{name}: {shortened(text_of(value), 80) or '–'}" for name, value in found.items()]
    return "\n".join(lines) or shortened(answer, 200)


def _check_again(name: str) -> None:
    workspace = session.workspace()
    draft_of(AssistantsDraft).tab = IMPROVE
    pending, running = workspace.changes.pending(name), workspace.runner.running(CheckRun)
    if not (pending and pending.comparison) and not (running and running.name == name):
        workspace.changes.check_again(name, user())


def _save(name: str) -> None:
    saved = session.workspace().changes.save(name, user())
    announce(msg("Version {number} is saved, and is in use from now on.", number=saved.version))


def _discard(name: str) -> None:
    session.workspace().changes.discard(name, user())
