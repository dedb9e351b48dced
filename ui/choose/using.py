"""Use this: saving the winner under a name, and how to reach it from then on."""

from dataclasses import replace
from urllib.parse import urlencode, urljoin

import streamlit as st

from access.passwords import has_sign_in, secret_in
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg, tr
from common.secret_names import API_KEY
from compare.alternatives import Changes
from compare.variants import model_of
from compare.verdict.advice import prompting_of, values_to_save, variant_of
from compare.verdict.scorecards import Scorecard
from history.evaluations import EvaluatedVariant, Evaluation
from manage.models.entries import adding
from ui import session
from ui.choose import snippets
from ui.choose.sheets import draw_sheet_form
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only
from ui.text import plain
from ui.widgets import fold, one_line_form, show_warning

NAME = "use-name"


def draw_using(winner: Scorecard, evaluation: Evaluation, catalog: Catalog) -> None:
    if model_of(winner.variant.id) not in catalog.models:
        return
    if opened := fold(f"**{tr('Use this')}**", "use-this"):
        with opened:
            prompting, label = prompting_of(winner, evaluation.task), winner.variant.label
            usual = f"{label} · {evaluation.name}" if prompting else label
            _saving(replace(winner.variant, label=usual), prompting, catalog)
            draw_sheet_form(winner, evaluation, catalog)


def _saving(winner: EvaluatedVariant, prompting: Changes, catalog: Catalog) -> None:
    wanted = variant_of(winner, catalog, prompting).settings()
    same = [entry for entry in catalog.models.values() if Variant.of(entry).settings() == wanted]
    if same:
        _reach(same[-1])
    st.caption(
        tr("Save the model with this task in the catalogue, under a name of your own.")
        if prompting
        else tr("Save the model and these settings in the catalogue, under a name of your own.")
    )
    if prompting.get("question_format", "") is None:
        show_warning(
            tr(
                "The instructions take other columns than the question. Only the paragraphs "
                "before the first of them can be saved, so a program must send the rest itself."
            )
        )
    locked = admins_only()
    with one_line_form("use-form"):
        st.text_input(tr("Name"), placeholder=winner.label, key=NAME, width=360, disabled=locked)
        st.form_submit_button(
            tr("Save"), type="primary", disabled=locked, on_click=_save, args=(winner, prompting)
        )


@guarded
def _save(winner: EvaluatedVariant, prompting: Changes) -> None:
    catalog = session.workspace().catalog()
    label = st.session_state[NAME].strip() or winner.label
    if label in (entry.name for entry in catalog.models.values()):
        raise UserError(
            "The catalogue has a model called {name} already. Pick another name.", name=label
        )
    saved = catalog_editor().edit(
        [adding(catalog, values_to_save(winner, catalog, label, prompting))]
    )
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
