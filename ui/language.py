"""The page's language: the browser's at first, then whichever the user switched to."""

import json
from dataclasses import dataclass

import streamlit as st

from common.i18n import LANGUAGES, language, language_for, tr
from ui.state import inputs
from ui.state.tab import held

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


@dataclass
class _LanguageChoice:
    code: str | None = None  # None until the user switches in this tab.


def use_language() -> None:
    """Sets the language of this run."""
    asked = held(_LanguageChoice).code or st.context.cookies.get(COOKIE) or st.context.locale
    language.set(language_for(asked))


def _switch_to(code: str) -> None:
    held(_LanguageChoice).code = code
    use_language()


def language_switch() -> None:
    code = language.get()
    other = next(other for other in LANGUAGES if other != code)
    inputs.button(LANGUAGES[other], _switch_to, other, icon=":material/translate:", type="tertiary")
    chosen = json.dumps(held(_LanguageChoice).code is not None)
    script = _SCRIPT.format(code=json.dumps(code), chosen=chosen, cookie=COOKIE, age=COOKIE_AGE_S)
    st.html(script, unsafe_allow_javascript=True)
    words = {"upload": tr("Choose a file, or drop it here"), "menu": tr("Menu")}
    st.html(_OWN_WORDS.format(**{key: f'"{text}"' for key, text in words.items()}))
