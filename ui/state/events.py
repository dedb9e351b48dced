"""Acting on what the browser has sent: every edit first, and then every click."""

from contextlib import nullcontext
from functools import partial

import streamlit as st

from common.errors import explain
from common.i18n import tr
from ui.notices import announce_failure, dismiss, dismiss_failure
from ui.state.drafts import store_drafts
from ui.state.tab import Action, Tab, current_tab


def apply_edits_and_clicks() -> None:
    """Puts the edits into their drafts, and runs the actions of the buttons that were clicked.

    If an edit is refused, the clicks that came with it are dropped, as they would act on a value
    that the user had replaced.
    """
    tab = current_tab()
    # It shows only once the work has taken a while, as reading a long document does.
    said = tr("Still working. A long file can take a minute or two.")
    with st.spinner(said) if tab.clicks or tab.edits() else nullcontext():
        _apply(tab)


def _apply(tab: Tab) -> None:
    with tab.acting:
        # Counted first: a click that arrives from here on may come with edits that are not read.
        click_count = len(tab.clicks)
        edits = tab.edits()
        actions = [tab.clicks.popleft() for _ in range(click_count)]
        if actions:
            dismiss()
        elif edits:  # They may be what mends it, such as another file in place of a refused one.
            dismiss_failure()
        edits_taken = []
        for widget, value in edits:
            widget.value = value
            edits_taken.append(_attempt(partial(widget.change, value)))
        if all(edits_taken):
            for action in actions:
                _attempt(action)
        while tab.closing_steps:
            _attempt(tab.closing_steps.popleft())
        if edits or actions:
            store_drafts()


def _attempt(action: Action) -> bool:
    """Runs it, and returns whether it succeeded. A failure becomes the page's notice."""
    try:
        action()
    except Exception as error:
        announce_failure(explain(error))
        return False
    return True
