"""The parts of a tab's state that outlast a reload and a restart, and that a new tab starts with.

They are stored for each browser and role. A value that nobody has changed is not stored.
"""

import re
import secrets
from contextlib import suppress
from copy import deepcopy
from typing import Any

import streamlit as st

from common.errors import UserError
from ui import session
from ui.language import COOKIE_AGE_S
from ui.sign_in.identity import user

COOKIE = "abreast_pages"
# Keys of the session's state whose values JSON can hold.
PLAIN = re.compile(
    r"order|choose-(models|judge|search)|need-.+|grid-filter|speed-(models|precisions|preset)|custom-.+"
    r"|tune-.+|note-.+|every-minutes|limit-.+|settings-scope|imports|pasted-\d+|adding-kind|new-(address|name)"
    r"|server-address|search|ticked_runs|timings-period|open-tab-.+"
)
OWN = "kept-"  # Before the key under which a page puts a richer part, as plain values or None.


def restore() -> None:
    """First on every page. After the first run it stores what the callbacks have changed."""
    state = st.session_state
    if "kept" in state:
        store()
    else:
        browser = st.context.cookies.get(COOKIE, "")
        state.browser = (
            browser if re.fullmatch("[0-9a-f]{32}", str(browser)) else secrets.token_hex(16)
        )
        found: dict[str, Any] = {}
        with suppress(UserError, OSError):  # An unusable history must not stop a page.
            found = session.workspace().page_states.of(user().id, state.browser)
        state.update({name: deepcopy(value) for name, value in found.items() if name not in state})
        state.kept = found
    cookie = f"{COOKIE}={state.browser}; max-age={COOKIE_AGE_S}; path=/; SameSite=Lax"
    st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)


def store() -> None:
    """Once a page is drawn, and before it waits for anything."""
    state = st.session_state
    if (kept := state.get("kept")) is None:
        return
    changed: dict[str, Any] = {}
    for name in map(str, list(state)):
        if name.startswith(OWN):  # Made anew for each change, so it needs no copy.
            changed |= {name: state[name]} if kept.get(name) != state[name] else {}
        elif PLAIN.fullmatch(name) and kept.setdefault(name, deepcopy(state[name])) != state[name]:
            changed[name] = deepcopy(state[name])
    if changed:
        with suppress(UserError, OSError):
            session.workspace().page_states.keep(user().id, state.browser, changed)
            kept |= changed
