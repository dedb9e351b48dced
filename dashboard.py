"""The Streamlit entry: `streamlit run dashboard.py`."""

import streamlit as st
from starlette.middleware import Middleware

from api.routes import Api
from common.errors import explain
from common.i18n import tr
from pages import assistants, chat, choose, history, models, settings, speed, tune
from ui.headers import NameTheBrowser, NoOutsideContent
from ui.history_notice import draw_history_notice
from ui.language import language_switch, use_language
from ui.navigation import Navigation, at_new_address
from ui.notices import dismiss_all, draw_notice
from ui.session import workspace_for_the_api
from ui.sign_in.gate import Gate
from ui.sign_in.identity import check_sign_in, sign_out_button, stop_if_signed_out
from ui.startup import exit_if_unsafe, lifespan
from ui.state.drafts import begin_page, store_drafts
from ui.state.events import apply_edits_and_clicks
from ui.state.tab import current_tab, enter_tab, held, make_postponed_calls
from ui.style import add_script, dress_page
from ui.widgets import show_error


def main() -> None:
    is_signed_in = check_sign_in()
    enter_tab()
    use_language()
    if is_signed_in:
        apply_edits_and_clicks()
    dress_page()
    stop_if_signed_out()
    with st.container(key="language-switch", horizontal=True, gap="xsmall"):
        sign_out_button()
        language_switch()
        add_script()
    page = _open_page()
    try:
        begin_page()
        with at_new_address():
            make_postponed_calls()
            draw_history_notice()
            draw_notice()
            page.run()
        make_postponed_calls()
        store_drafts()
    except Exception as error:
        show_error(explain(error))
    current_tab().finish_run()


def _open_page() -> st.Page:
    """Draws the menu, and returns the page that the address names."""
    listed = {
        "chat": (chat.show, tr("Chat"), "forum"),
        "speed": (speed.show, tr("Speed"), "speed"),
        "choose": (choose.show, tr("Choose"), "fact_check"),
        "assistants": (assistants.show, tr("Assistants"), "support_agent"),
        "models": (models.show, tr("Models"), "deployed_code"),
        "settings": (settings.show, tr("Settings"), "tune"),
        "history": (history.show, tr("History"), "history"),
    }
    navigation = held(Navigation)
    navigation.pages = {
        path: st.Page(show, title=title, icon=f":material/{icon}:", url_path=path)
        for path, (show, title, icon) in listed.items()
    }
    # It is reached from a model, so that the menu stays short.
    navigation.pages["tune"] = st.Page(
        tune.show, title=tr("Make it faster"), url_path="tune", visibility="hidden"
    )
    page = st.navigation(list(navigation.pages.values()), position="top")
    if navigation.open_page != page.url_path:
        navigation.open_page, navigation.new_address = page.url_path, None
        dismiss_all()
    return page


api_routes = Api(workspace_for_the_api, on_dashboard=True).routes()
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
