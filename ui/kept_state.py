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
from ui.headers import PAGES_COOKIE
from ui.sign_in.identity import user

# Keys of the session's state whose values JSON can hold.
PLAIN = re.compile(
    r"order|choose-(models|judge|search|forcing)|need-.+|grid-filter|speed-(models|precisions|preset)|custom-.+"
    r"|tune-.+|note-.+|every-minutes|limit-.+|settings-scope|imports|pasted-\d+|adding-kind|new-(address|name)"
    r"|server-address|search|ticked_(runs|evaluations)|timings-period|open-tab-.+"
)
OWN = "kept-"  # Before the key under which a page puts a richer part, as plain values or None.


def restore() -> None:
    """First on every page. After the first run it stores what the callbacks have changed."""
    state = st.session_state
    if "kept" in state:
        store()
    else:
        named = str(st.context.cookies.get(PAGES_COOKIE, ""))[:64]
        state.browser = named or secrets.token_hex(16)  # Without cookies, it lasts for this tab.
        found: dict[str, Any] = {}
        with suppress(UserError, OSError):  # An unusable history must not stop a page.
            found = session.workspace().page_states.of(user().id, state.browser)
        state.update({name: deepcopy(value) for name, value in found.items() if name not in state})
        state.kept = found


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
