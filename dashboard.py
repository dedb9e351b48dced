"""The Streamlit entry: `streamlit run dashboard.py`."""

import streamlit as st
from starlette.middleware import Middleware

from api.routes import Api
from common.errors import explain
from common.i18n import tr
from pages import chat, choose, history, models, settings, speed, tune
from ui import kept_state
from ui.headers import NameTheBrowser, NoOutsideContent
from ui.history_notice import draw_history_notice
from ui.language import language_switch, use_language
from ui.notices import dismiss
from ui.session import workspace
from ui.sign_in.gate import Gate
from ui.sign_in.identity import sign_out_button, stop_if_signed_out
from ui.startup import exit_if_unsafe, lifespan
from ui.style import add_script, dress_page
from ui.widgets import show_error


def main() -> None:
    dress_page()
    use_language()
    stop_if_signed_out()
    with st.container(key="language-switch", horizontal=True, gap="xsmall"):
        sign_out_button()
        language_switch()
        kept_state.restore()
        add_script()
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
    # It is reached from a model, so that the menu stays short.
    st.session_state.pages["tune"] = st.Page(
        tune.show, title=tr("Make it faster"), url_path="tune", visibility="hidden"
    )
    page = st.navigation(list(st.session_state.pages.values()), position="top")
    if st.session_state.get("last_page") != page.url_path:
        st.session_state.last_page = page.url_path
        dismiss()
    try:
        draw_history_notice()
        page.run()
        kept_state.store()
    except Exception as error:
        show_error(explain(error))


api_routes = Api(workspace, on_dashboard=True).routes()
# Passing a function keeps Streamlit from serving the files in pages/ on their own.
app = st.App(
    main,
    routes=api_routes,
    lifespan=lifespan,
    middleware=[
        Middleware(NoOutsideContent),
        Middleware(Gate, self_guarded=api_routes),
        Middleware(NameTheBrowser),
    ],
)
exit_if_unsafe()  # After `st.App`, which tells Streamlit where its config file is.
