"""Assistants: using what was saved, and making it better."""

import streamlit as st

from assistants.saved import SavedAssistant
from common.i18n import tr
from ui import session
from ui.assistants.address import GONE
from ui.assistants.answering import draw_answering
from ui.assistants.card import draw_card
from ui.assistants.connect import draw_connect
from ui.assistants.draft import CONNECT, IMPROVE, SHEET, VERSIONS, AssistantsDraft
from ui.assistants.heading import draw_heading
from ui.assistants.improving import draw_improving
from ui.assistants.versions import draw_versions
from ui.live import LivePart, kept_current
from ui.navigation import go_to
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.widgets import grid


def show() -> None:
    name = st.query_params.get("name", "")
    saved = session.workspace().assistants.get(name)
    with kept_current() as live:
        if saved:
            live += _one_assistant(saved)
        else:
            if name:
                st.toast(str(GONE), icon=":material/info:", duration="long")
                st.query_params.clear()
            _all_assistants()


def _all_assistants() -> None:
    assistants = session.workspace().assistants.all()
    for key, saved in grid(list(enumerate(assistants)), columns=2):
        draw_card(saved, key)
    if not assistants:
        st.info(
            tr("To get an assistant, try models on your own rows in Choose, and save the best.")
        )
        inputs.button(tr("Go to Choose"), go_to, "choose", type="primary")


def _one_assistant(saved: SavedAssistant) -> list[LivePart]:
    draw_heading(saved)
    tabs = {
        SHEET: tr("Answer a sheet"),
        IMPROVE: tr("Improve it"),
        CONNECT: tr("Connect"),
        VERSIONS: tr("Versions"),
    }
    opened, place = inputs.tabs(inputs.field(draft_of(AssistantsDraft), "tab"), tabs)
    with place:
        if opened == SHEET:
            return draw_answering(saved, st.query_params.get("run", ""))
        if opened == IMPROVE:
            return draw_improving(saved)
        if opened == CONNECT:
            draw_connect(saved)
        else:
            draw_versions(saved)
    return []
