"""The Streamlit entry: `streamlit run dashboard.py`."""

import streamlit as st
from starlette.middleware import Middleware

from common.errors import explain
from common.i18n import tr
from pages import chat
from ui.headers import NoOutsideContent
from ui.session import lifespan
from ui.style import dress_page
from ui.text import plain


def main() -> None:
    dress_page()
    pages = [st.Page(chat.show, title=tr("Chat"), icon=":material/forum:", url_path="chat")]
    page = st.navigation(pages, position="top")
    try:
        page.run()
    except Exception as error:
        st.error(plain(explain(error)), icon=":material/error:")


# Passing a function keeps Streamlit from serving the files in pages/ on their own.
app = st.App(main, lifespan=lifespan, middleware=[Middleware(NoOutsideContent)])
