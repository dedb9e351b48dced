"""Use this: saving the winner under a name, and how to reach it from then on."""

from urllib.parse import urlencode, urljoin

import streamlit as st

from access.passwords import has_sign_in, secret_in
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg, tr
from common.secret_names import API_KEY
from compare.evaluation.advice import values_to_save, variant_of
from compare.variants import model_of
from history.evaluations import EvaluatedVariant
from manage.models.entries import adding
from ui import session
from ui.choose import snippets
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only
from ui.text import plain
from ui.widgets import fold, one_line_form

NAME = "use-name"


def draw_using(winner: EvaluatedVariant, catalog: Catalog) -> None:
    if model_of(winner.id) not in catalog.models or not (
        opened := fold(f"**{tr('Use this')}**", "use-this")
    ):
        return
    wanted = variant_of(winner, catalog).settings()
    same = [entry for entry in catalog.models.values() if Variant.of(entry).settings() == wanted]
    with opened:
        if same:
            _reach(same[-1])
        st.caption(
            tr("Save the model and these settings in the catalogue, under a name of your own.")
        )
        locked = admins_only()
        with one_line_form("use-form"):
            st.text_input(
                tr("Name"), placeholder=winner.label, key=NAME, width=360, disabled=locked
            )
            st.form_submit_button(
                tr("Save"), type="primary", disabled=locked, on_click=_save, args=(winner,)
            )


@guarded
def _save(winner: EvaluatedVariant) -> None:
    catalog = session.workspace().catalog()
    label = st.session_state[NAME].strip() or winner.label
    if label in (entry.name for entry in catalog.models.values()):
        raise UserError(
            "The catalogue has a model called {name} already. Pick another name.", name=label
        )
    saved = catalog_editor().edit([adding(catalog, values_to_save(winner, catalog, label))])
    announce_saved(saved, msg("Saved."))


def _reach(entry: Entry) -> None:
    page = st.context.url or ""
    chat = urljoin(page, f"./?{urlencode({'model': entry.id})}")
    st.markdown(plain(tr("It is in the catalogue as {model}.", model=entry.name)))
    st.link_button(tr("Chat with it"), chat, icon=":material/forum:")
    url, with_key = urljoin(page, "/v1"), bool(secret_in(API_KEY))
    if has_sign_in() and not with_key:
        st.info(tr("A shared dashboard's API is off until {name} is set.", name=plain(API_KEY)))
        return
    st.caption(plain(tr("Any program that speaks OpenAI's API can use it at {url}", url=url)))
    st.code(snippets.curl(url, entry.id, with_key), language="bash", wrap_lines=True)
    st.code(snippets.python(url, entry.id, with_key), language="python")
