"""The page's language: the browser's at first, then whichever the user switched to."""

import json

import streamlit as st

from common.i18n import LANGUAGES, language, language_for, tr

COOKIE = "abreast_language"
COOKIE_AGE_S = 400 * 24 * 3600  # The most that browsers allow.
_SCRIPT = """<script>
document.documentElement.lang = {code};
if ({chosen}) document.cookie = "{cookie}=" + {code} + "; max-age={age}; path=/; SameSite=Lax";
</script>"""
# Streamlit's own few words are English only, and its menu on a phone has none.
_OWN_WORDS = """<style>
.st-key-language-switch > :has(script) {{display: none}}
[data-testid=InputInstructions], [data-testid=stFileUploaderDropzoneInstructions] {{display: none}}
[data-testid=stFileUploaderDropzone] [data-testid=stBaseButton-secondary] p {{font-size: 0}}
[data-testid=stFileUploaderDropzone] [data-testid=stBaseButton-secondary] p::after {{
  content: {upload}; font-size: .875rem}}
[data-testid=stExpandSidebarButton] {{width: auto}}
[data-testid=stExpandSidebarButton]::after {{content: {menu}; font-size: .875rem}}
</style>"""


def use_language() -> str:
    """Callbacks run before the page, in a thread that has no language yet. They call this too."""
    asked = st.session_state.get("language") or st.context.cookies.get(COOKIE) or st.context.locale
    language.set(code := language_for(asked))
    return code


def language_switch() -> None:
    def switch() -> None:
        st.session_state.language = other

    code = use_language()
    other = next(other for other in LANGUAGES if other != code)
    st.button(LANGUAGES[other], icon=":material/translate:", type="tertiary", on_click=switch)
    chosen = json.dumps("language" in st.session_state)
    script = _SCRIPT.format(code=json.dumps(code), chosen=chosen, cookie=COOKIE, age=COOKIE_AGE_S)
    st.html(script, unsafe_allow_javascript=True)
    words = {"upload": tr("Choose a file, or drop it here"), "menu": tr("Menu")}
    st.html(_OWN_WORDS.format(**{key: f'"{text}"' for key, text in words.items()}))
