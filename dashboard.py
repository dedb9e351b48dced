"""The Streamlit entry: `streamlit run dashboard.py`."""

import streamlit as st
from starlette.middleware import Middleware

from api.routes import Api
from common.errors import explain
from common.i18n import tr
from pages import chat, choose, history, models, settings, speed
from ui.headers import NoOutsideContent
from ui.language import language_switch
from ui.saving import dismiss
from ui.session import lifespan, workspace
from ui.style import dress_page
from ui.text import plain


def main() -> None:
    dress_page()
    language_switch()
    listed = {
        "chat": (chat.show, tr("Chat"), "forum"),
        "speed": (speed.show, tr("Speed"), "speed"),
        "choose": (choose.show, tr("Choose"), "fact_check"),
        "models": (models.show, tr("Models"), "deployed_code"),
        "settings": (settings.show, tr("Settings"), "tune"),
        "history": (history.show, tr("History"), "history"),
    }
    st.session_state.pages = {
        path: st.Page(show, title=title, icon=f":material/{icon}:", url_path=path)
        for path, (show, title, icon) in listed.items()
    }
    page = st.navigation(list(st.session_state.pages.values()), position="top")
    if st.session_state.get("last_page") != page.url_path:
        st.session_state.last_page = page.url_path
        dismiss()
    try:
        page.run()
    except Exception as error:
        st.error(plain(explain(error)), icon=":material/error:")


# Passing a function keeps Streamlit from serving the files in pages/ on their own.
app = st.App(
    main,
    routes=Api(workspace).routes(),
    lifespan=lifespan,
    middleware=[Middleware(NoOutsideContent)],
)
