"""Who is at this browser, and signing out. `ui/sign_in/gate.py` has let them in."""

from contextvars import ContextVar
from pathlib import Path
from string import Template

import streamlit as st

from access.passwords import has_sign_in
from access.roles import User, name_of
from access.tickets import tickets
from common.errors import UserError
from common.i18n import msg, tr
from ui.state import inputs

USER = "signed-in-user"
SIGNED_OUT = msg("You are signed out. Reload the page to sign in.")
# It tells the other tabs. It reloads at once, unless that has just been tried: a page must not
# reload without end.
_RELOAD = Template("""<script>
localStorage["$key"] = "";
if (!(Date.now() - sessionStorage.abreastReloaded < 2000)) {
  sessionStorage.abreastReloaded = Date.now();
  location.reload();
}
</script>""")
_WATCH = Template((Path(__file__).parents[1] / "templates" / "signed_in.js").read_text("utf-8"))
_ICON_ALONE = """<style>
@media (max-width: 920px) {.st-key-sign-out p {font-size: 0}}
.st-key-sign-out {margin-right: .4rem}
</style>"""


_user: ContextVar[User | None] = ContextVar("user", default=None)


def user() -> User:
    """Returns who asked for this run."""
    found = _user.get()
    if found is None:
        raise UserError(SIGNED_OUT)
    return found


def user_if_any() -> User | None:
    """Returns who asked for this run, or None outside a page."""
    return _user.get()


def check_sign_in() -> bool:
    """Finds out who is at this browser, and returns whether anyone is signed in."""
    _user.set(_signed_in() if has_sign_in() else User())
    return _user.get() is not None


def _signed_in() -> User | None:
    if cookies := st.context.cookies:  # There are none while the connection is down.
        ticket = tickets().read(cookies)
        if ticket and st.session_state.get(USER, ticket.user) != ticket.user:
            st.session_state.clear()  # A tab that reconnects must not bring another role's state.
        st.session_state[USER] = ticket.user if ticket else None
    found: User | None = st.session_state.get(USER)
    return found


def stop_if_signed_out() -> None:
    if not check_sign_in():  # Again, as the last click may have been on Sign out.
        st.info(str(SIGNED_OUT), icon=":material/lock:")
        st.html(_RELOAD.substitute(key=tickets().cookie), unsafe_allow_javascript=True)
        st.stop()


def sign_out_button() -> None:
    if not has_sign_in():
        return
    watch = _WATCH.substitute(
        key=tickets().cookie, sign_in=tickets().sign_in_id(st.context.cookies)
    )
    st.html(f"<script>{watch}</script>", unsafe_allow_javascript=True)
    st.html(_ICON_ALONE)  # On a narrow screen, the words would cover the menu.
    role = tr("You are signed in as {name}.", name=name_of(user().id))
    inputs.button(
        tr("Sign out"),
        lambda: tickets().end(st.context.cookies),
        icon=":material/logout:",
        type="tertiary",
        help=role,
        key="sign-out",
    )


def admins_only() -> bool:
    """Returns whether the controls that follow are to be disabled, and if so, says why."""
    locked = not user().admin
    if locked:
        reason = tr(
            "Only an admin can do this, as it can run code, reach an address or read a file. "
            "Sign in with the admin password."
        )
        st.caption(f":material/lock: {reason}")
    return locked
