"""Connect: how another program asks an assistant."""

from urllib.parse import urljoin

import streamlit as st

from access.passwords import has_sign_in, secret_in
from assistants.saved import SavedAssistant
from common.i18n import tr
from common.secret_names import API_KEY
from history.visibility import SEEN_AT_THE_MACHINE
from scoring.case import Case
from ui import session
from ui.assistants import snippets
from ui.text import plain

SAMPLES_COMPARED, SHORT_ROW = 100, 300  # Rows, and characters.


def draw_connect(saved: SavedAssistant) -> None:
    if not SEEN_AT_THE_MACHINE.may_see(saved.owner, saved.shared):
        st.info(tr("Other programs can ask it once it is shared."))
        return
    url, with_key = urljoin(st.context.url or "", "/v1"), bool(secret_in(API_KEY))
    if has_sign_in() and not with_key:
        st.info(tr("A shared dashboard's API is off until {name} is set.", name=plain(API_KEY)))
        return
    st.markdown(tr("Your other programs can ask this assistant. A programmer can set that up."))
    with st.expander(tr("For the programmer")):
        _draw_examples(saved, url, with_key)


def _draw_examples(saved: SavedAssistant, url: str, with_key: bool) -> None:
    said = tr(
        "Any program that speaks OpenAI's API can ask it at {url} under the name “{name}”, and "
        "always gets the newest version.",
        url=url,
        name=saved.name,
    )
    st.markdown(plain(said))
    row = _sample_row(saved)
    st.caption(tr("From a Python program"))
    st.code(snippets.python(url, saved, row, with_key), language="python", wrap_lines=True)
    st.caption(tr("With curl"))
    st.code(snippets.curl(url, saved, row, with_key), language="bash", wrap_lines=True)
    st.caption(tr("A whole sheet, from this machine's terminal"))
    st.code(snippets.fill_command(saved), language="bash")


def _sample_row(saved: SavedAssistant) -> Case:
    """Returns a short one of its rows, or a made-up row for a user who may not see those."""
    rows = session.workspace().assistants.rows(saved.name)[:SAMPLES_COMPARED]
    if rows:
        return min(rows, key=lambda row: max(len(row.transcript), SHORT_ROW))
    others = tuple((header, "…") for header in saved.assistant.columns.others)
    return Case(tr("Put the text here."), cells=others)
